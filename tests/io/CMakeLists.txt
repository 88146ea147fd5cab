file(GLOB sources CONFIGURE_DEPENDS *.cpp)
framefuse_test(io_test SOURCES ${sources} LIBRARIES framefuse_io PkgConfig::FFmpeg)
