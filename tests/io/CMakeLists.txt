framefuse_test(io_test
  SOURCES file_test.cpp library_leaks.cpp timeline_test.cpp worker_test.cpp
  LIBRARIES framefuse_io PkgConfig::FFmpeg)

# As in tests/fuzz: every build compiles the target, and scripts/fuzz links and runs it.
if(FRAMEFUSE_SANITIZE MATCHES fuzzer)
  add_executable(fuzz_numbered_name fuzz_numbered_name.cpp ${PROJECT_SOURCE_DIR}/io/numbered_name.cpp)
  target_link_options(fuzz_numbered_name PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz_numbered_name PRIVATE fmt::fmt)
  set_target_properties(fuzz_numbered_name PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/fuzz)
else()
  add_library(fuzz_numbered_name OBJECT fuzz_numbered_name.cpp)
endif()
