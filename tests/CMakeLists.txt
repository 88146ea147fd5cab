find_package(GTest REQUIRED)

add_custom_target(test_programs)  # All that ctest runs.

# framefuse_test(NAME SOURCES file... LIBRARIES target...) builds build/tests/NAME.
function(framefuse_test name)
  cmake_parse_arguments(TEST "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${TEST_SOURCES})
  target_link_libraries(${name} PRIVATE ${TEST_LIBRARIES} GTest::gmock GTest::gtest_main)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_dependencies(test_programs ${name})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT XDG_CACHE_HOME=${PROJECT_SOURCE_DIR}/build/test-cache)
endfunction()

# The program links against the shared library alone only if all that it uses is in cmake/exports.map.
add_executable(program_on_shared_library $<TARGET_OBJECTS:framefuse>)
target_link_libraries(program_on_shared_library PRIVATE framefuse_shared framefuse_app_libraries)

add_subdirectory(bench)
add_subdirectory(bench/cpu)
add_subdirectory(config)
add_subdirectory(cpu)
add_subdirectory(fuzz)
add_subdirectory(io)
add_subdirectory(kernels)
add_subdirectory(pipeline)
add_subdirectory(support)
