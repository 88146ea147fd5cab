# The ring, the threads and their shutdown need neither FFmpeg nor a configuration.
add_library(framefuse_relay STATIC chosen_backend.cpp cpu_carrier.cpp filter_stage.cpp relay.cpp ring.cpp)
target_link_libraries(framefuse_relay PUBLIC framefuse_kernels)

if(CUDAToolkit_FOUND)
  target_sources(framefuse_relay PRIVATE cuda_carrier.cpp)
  find_path(FRAMEFUSE_NVTX nvtx3/nvToolsExt.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  if(FRAMEFUSE_NVTX)
    target_compile_definitions(framefuse_relay PRIVATE FRAMEFUSE_WITH_NVTX)
  endif()
endif()

add_library(framefuse_pipeline STATIC chain.cpp job.cpp latency.cpp live_job.cpp live_output.cpp live_relay.cpp
  edits.cpp file_footage.cpp job_remote.cpp load_job.cpp mailbox.cpp placeholder.cpp reloader.cpp save_watcher.cpp stream.cpp)
target_link_libraries(framefuse_pipeline PUBLIC framefuse_relay framefuse_config framefuse_io)
