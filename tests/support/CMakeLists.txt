add_library(framefuse_test_support STATIC backends.cpp test_image.cpp)
target_link_libraries(framefuse_test_support PUBLIC framefuse_config GTest::gtest)
