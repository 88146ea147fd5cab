framefuse_test(config_tests
  SOURCES check_test.cpp ini_test.cpp overrides_test.cpp
  LIBRARIES framefuse_config)
