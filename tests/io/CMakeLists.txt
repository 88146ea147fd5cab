framefuse_test(io_test
  SOURCES file_test.cpp timeline_test.cpp
  LIBRARIES framefuse_io PkgConfig::FFmpeg)
