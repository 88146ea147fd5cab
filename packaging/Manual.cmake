# cmake -DPROGRAM=framefuse -DVERSION=1.2.3 -P Manual.cmake: writes framefuse.1.gz in the current folder.
execute_process(COMMAND ${PROGRAM} --manual
  OUTPUT_VARIABLE REFERENCE OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
string(TIMESTAMP DATE %Y-%m-%d UTC)
configure_file(${CMAKE_CURRENT_LIST_DIR}/framefuse.1.in framefuse.1 @ONLY)
execute_process(COMMAND gzip -9 --no-name --stdout framefuse.1 OUTPUT_FILE framefuse.1.gz COMMAND_ERROR_IS_FATAL ANY)
