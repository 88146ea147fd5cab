framefuse_test(pipeline_tests
  SOURCES chain_test.cpp gpu_failure_test.cpp live_test.cpp relay_test.cpp ring_test.cpp stream_test.cpp
  LIBRARIES framefuse_pipeline framefuse_test_support)
target_sources(pipeline_tests PRIVATE example_kernels_test.cpp remote_test.cpp)
set_source_files_properties(example_kernels_test.cpp PROPERTIES
  COMPILE_DEFINITIONS FRAMEFUSE_EXAMPLE_KERNELS="${PROJECT_SOURCE_DIR}/config/kernels")
