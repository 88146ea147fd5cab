# Every build compiles the targets, so that they keep up with the code. scripts/fuzz links and runs them.
foreach(target fuzz_filter_flag fuzz_ini fuzz_kernel fuzz_set_flag fuzz_value)
  if(FRAMEFUSE_SANITIZE MATCHES fuzzer)
    add_executable(${target} ${target}.cpp)
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${target} OBJECT ${target}.cpp)
  endif()
  target_link_libraries(${target} PRIVATE framefuse_config_parsers)
endforeach()
# The rest of framefuse_kernels would only slow the fuzzer's build.
target_sources(fuzz_kernel PRIVATE
  ${PROJECT_SOURCE_DIR}/kernels/user/kernel_parser.cpp ${PROJECT_SOURCE_DIR}/kernels/user/kernel_source.cpp)
