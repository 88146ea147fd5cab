cmake_minimum_required(VERSION 3.22)
project(framefuse VERSION 0.1.0 LANGUAGES CXX)

option(FRAMEFUSE_CUDA "Build the CUDA back end where the CUDA Toolkit is found" ON)
option(FRAMEFUSE_TESTS "Build the tests and benchmarks" OFF)
set(FRAMEFUSE_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Layout.cmake)

add_subdirectory(kernels)
add_subdirectory(config)
add_subdirectory(io)
add_subdirectory(pipeline)
add_subdirectory(app)
include(cmake/Install.cmake)

if(FRAMEFUSE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
