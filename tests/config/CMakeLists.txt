framefuse_test(config_tests
  SOURCES check_test.cpp files_test.cpp ini_test.cpp ini_writer_test.cpp overrides_test.cpp
  LIBRARIES framefuse_config)
link_presets_into(${PROJECT_BINARY_DIR}/tests)
set_source_files_properties(files_test.cpp PROPERTIES
  COMPILE_DEFINITIONS FRAMEFUSE_EXAMPLES="${PROJECT_SOURCE_DIR}/config")
