# A project of its own, which knows only the installed package. `scripts/test package` builds and runs it.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

find_package(framefuse 0.1 REQUIRED)
add_executable(consumer checks.cpp)
target_link_libraries(consumer PRIVATE framefuse::framefuse)

target_compile_options(consumer PRIVATE -Wall -Wextra -Werror)

# OpenCV's own CMake package comes only with all of its modules.
find_path(OPENCV_HEADERS opencv2/core.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_library(OPENCV_CORE opencv_core REQUIRED)
find_package(GTest REQUIRED)
target_include_directories(consumer SYSTEM PRIVATE ${OPENCV_HEADERS})
target_link_libraries(consumer PRIVATE ${OPENCV_CORE} GTest::gtest_main)

find_package(CUDAToolkit QUIET)
if(CUDAToolkit_FOUND)
  target_compile_definitions(consumer PRIVATE WITH_CUDA)
  target_link_libraries(consumer PRIVATE CUDA::cudart_static)
endif()
