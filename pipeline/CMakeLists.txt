# The ring, the threads and their shutdown need neither FFmpeg nor a configuration.
set(relay_sources chosen_backend.cpp cpu_carrier.cpp filter_stage.cpp relay.cpp ring.cpp)
add_library(framefuse_relay STATIC ${relay_sources})
target_link_libraries(framefuse_relay PUBLIC framefuse_kernels)

if(CUDAToolkit_FOUND)
  target_sources(framefuse_relay PRIVATE cuda/cuda_carrier.cpp cuda/cuda_gpu.cpp)
  # nvJPEG is opened at run time. Where the Toolkit lacks it, the scripts put NVIDIA's wheel in the build folder.
  file(GLOB wheel ${PROJECT_BINARY_DIR}/nvjpeg/nvidia/*/include)
  find_path(FRAMEFUSE_NVJPEG nvjpeg.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ${wheel})
  if(FRAMEFUSE_NVJPEG)
    target_sources(framefuse_relay PRIVATE cuda/nvjpeg.cpp)
    target_include_directories(framefuse_relay SYSTEM PRIVATE ${FRAMEFUSE_NVJPEG})
    # The program must not look in the builder's folder once it is installed. dlopen expands this name.
    string(REPLACE ${PROJECT_BINARY_DIR} "$ORIGIN" nvjpeg_libraries ${FRAMEFUSE_NVJPEG}/../lib)
    set_source_files_properties(cuda/nvjpeg.cpp PROPERTIES
      COMPILE_DEFINITIONS FRAMEFUSE_NVJPEG_LIBRARY_DIR="${nvjpeg_libraries}")
  else()
    target_sources(framefuse_relay PRIVATE cuda/nvjpeg_absent.cpp)
  endif()
  find_path(FRAMEFUSE_NVTX nvtx3/nvToolsExt.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  if(FRAMEFUSE_NVTX)
    target_compile_definitions(framefuse_relay PRIVATE FRAMEFUSE_WITH_NVTX)
  endif()
endif()

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp batch/*.cpp live/*.cpp)
list(REMOVE_ITEM sources ${relay_sources} library_log.cpp)
add_library(framefuse_pipeline STATIC ${sources})
target_link_libraries(framefuse_pipeline PUBLIC framefuse_relay framefuse_config framefuse_io)
