file(GLOB sources CONFIGURE_DEPENDS *.cpp)
framefuse_test(pipeline_tests SOURCES ${sources} LIBRARIES framefuse_pipeline framefuse_test_support PkgConfig::FFmpeg)
set_source_files_properties(example_kernels_test.cpp PROPERTIES
  COMPILE_DEFINITIONS FRAMEFUSE_EXAMPLE_KERNELS="${PROJECT_SOURCE_DIR}/config/kernels")
