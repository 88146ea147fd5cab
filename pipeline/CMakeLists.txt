# The ring, the threads and their shutdown need neither FFmpeg nor a configuration.
set(relay_sources chosen_backend.cpp cpu_carrier.cpp filter_stage.cpp relay.cpp ring.cpp)
add_library(framefuse_relay STATIC ${relay_sources})
target_link_libraries(framefuse_relay PUBLIC framefuse_kernels)

if(CUDAToolkit_FOUND)
  target_sources(framefuse_relay PRIVATE cuda_carrier.cpp)
  find_path(FRAMEFUSE_NVTX nvtx3/nvToolsExt.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  if(FRAMEFUSE_NVTX)
    target_compile_definitions(framefuse_relay PRIVATE FRAMEFUSE_WITH_NVTX)
  endif()
endif()

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM sources ${relay_sources} cuda_carrier.cpp library_log.cpp)
add_library(framefuse_pipeline STATIC ${sources})
target_link_libraries(framefuse_pipeline PUBLIC framefuse_relay framefuse_config framefuse_io)
