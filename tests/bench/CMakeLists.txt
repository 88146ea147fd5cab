find_package(benchmark REQUIRED)

add_executable(framefuse_bench cpu_bench.cpp)
target_link_libraries(framefuse_bench PRIVATE framefuse_pipeline benchmark::benchmark_main)
set_target_properties(framefuse_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
if(CUDAToolkit_FOUND)
  target_sources(framefuse_bench PRIVATE gpu_bench.cpp)
endif()
