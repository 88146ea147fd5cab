if(NOT CUDAToolkit_FOUND)
  return()
endif()
find_package(benchmark REQUIRED)

add_executable(framefuse_bench gpu_bench.cpp on_device.cpp)
target_link_libraries(framefuse_bench PRIVATE framefuse_pipeline benchmark::benchmark_main)
set_target_properties(framefuse_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# NPP is only a peer to measure against. FRAMEFUSE_NPP_PREFIX names one outside the Toolkit.
find_path(FRAMEFUSE_NPP_INCLUDE npp.h HINTS ${FRAMEFUSE_NPP_PREFIX}/include ${CUDAToolkit_INCLUDE_DIRS})
if(FRAMEFUSE_NPP_INCLUDE)
  target_sources(framefuse_bench PRIVATE npp_bench.cpp)
  target_include_directories(framefuse_bench SYSTEM PRIVATE ${FRAMEFUSE_NPP_INCLUDE})
  target_link_directories(framefuse_bench PRIVATE ${FRAMEFUSE_NPP_PREFIX}/lib ${CUDAToolkit_LIBRARY_DIR})
  target_link_libraries(framefuse_bench PRIVATE nppial nppicc nppidei nppif nppig nppist nppitc nppc)
endif()
if(FRAMEFUSE_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # With a sanitizer, GCC 12 warns wrongly inside its own <regex>.
  set_source_files_properties(on_device.cpp PROPERTIES COMPILE_OPTIONS -Wno-maybe-uninitialized)
endif()
