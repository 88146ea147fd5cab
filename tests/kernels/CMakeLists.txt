framefuse_test(kernel_tests
  SOURCES conversion_test.cpp filter_test.cpp harness_test.cpp plan_test.cpp user_kernel_test.cpp
  LIBRARIES framefuse_test_support)
