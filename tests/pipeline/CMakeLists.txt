framefuse_test(pipeline_tests
  SOURCES chain_test.cpp gpu_failure_test.cpp relay_test.cpp ring_test.cpp stream_test.cpp
  LIBRARIES framefuse_pipeline framefuse_test_support)
