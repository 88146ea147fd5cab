framefuse_test(io_test
  SOURCES file_test.cpp library_leaks.cpp timeline_test.cpp worker_test.cpp
  LIBRARIES framefuse_io PkgConfig::FFmpeg)
