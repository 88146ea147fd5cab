# Every build compiles the targets, so that they keep up with the code. scripts/fuzz links and runs them.
foreach(target fuzz_filter_data fuzz_filter_flag fuzz_ini fuzz_kernel fuzz_numbered_name fuzz_set_flag fuzz_value)
  if(FRAMEFUSE_SANITIZE MATCHES fuzzer)
    add_executable(${target} ${target}.cpp)
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${target} OBJECT ${target}.cpp)
  endif()
  target_link_libraries(${target} PRIVATE framefuse_config_parsers)
endforeach()
# The rest of framefuse_kernels and framefuse_io would only slow the fuzzers' build.
target_sources(fuzz_kernel PRIVATE
  ${PROJECT_SOURCE_DIR}/kernels/user/kernel_parser.cpp ${PROJECT_SOURCE_DIR}/kernels/user/kernel_source.cpp)
target_sources(fuzz_filter_data PRIVATE
  ${PROJECT_SOURCE_DIR}/kernels/filters/cube_file.cpp ${PROJECT_SOURCE_DIR}/kernels/filters/value_text.cpp)
target_sources(fuzz_numbered_name PRIVATE ${PROJECT_SOURCE_DIR}/io/numbered_name.cpp)
