# A filter is filters/NAME.hpp and its line here, in alphabetical order.
set(filters
  adjust
  bilateral
  blur
  box_blur
  chroma_key
  clahe
  colorspace
  convolve
  crop
  curves
  deband
  deinterlace
  denoise
  edges
  equalize
  flip
  grayscale
  invert
  kernel
  levels
  lut
  median
  overlay
  pad
  pixelate
  rotate
  scale
  sharpen
  threshold
  tonemap
  vignette
  white_balance
)

set(parts common scope ${filters})  # What filters share, in the same form.
list(TRANSFORM parts REPLACE ".+" "kernels/filters/\\0.hpp" OUTPUT_VARIABLE filter_files)
list(TRANSFORM filter_files REPLACE ".+" "#include \"\\0\"\n" OUTPUT_VARIABLE filter_includes)
list(TRANSFORM filters REPLACE ".+" " EACH(\\0)" OUTPUT_VARIABLE filter_calls)
string(JOIN "" filter_list ${filter_includes} "#define FRAMEFUSE_FILTERS(EACH)" ${filter_calls} "\n")
file(CONFIGURE OUTPUT filter_list.inc CONTENT "${filter_list}")

set(device_files byte_codes convolve histogram lane loads map_bytes patch per_pixel resample stores sweeps)
list(TRANSFORM device_files REPLACE ".+" "kernels/cuda/device/\\0.cuh")
set(embedded ${filter_files} ${device_files} kernels/cuda/launch.hpp
  kernels/portable/arguments.hpp kernels/portable/kernel_api.hpp kernels/portable/kernel_math.hpp
  kernels/portable/scalar_lane.hpp)
list(TRANSFORM embedded PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE embedded_paths)
add_custom_command(OUTPUT embedded.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${embedded}" -DOUTPUT=embedded.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  DEPENDS ${embedded_paths} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  VERBATIM)

file(GLOB cpu_sources CONFIGURE_DEPENDS cpu/*.cpp)
add_library(framefuse_kernels STATIC ${cpu_sources}
  backend.cpp code_cache.cpp compiled_chain.cpp embedded.cpp image.cpp pages.cpp
  filters/cube_file.cpp filters/light.cpp filters/registry.cpp filters/value_text.cpp
  plan/accesses.cpp plan/chain_builder.cpp plan/colour.cpp plan/op.cpp plan/plan.cpp plan/planner.cpp
  plan/resampling.cpp
  user/kernel_parser.cpp user/kernel_source.cpp)
target_include_directories(framefuse_kernels PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(framefuse_kernels
  PUBLIC fmt::fmt spdlog::spdlog Threads::Threads PkgConfig::Highway
  PRIVATE PkgConfig::XXHash ${CMAKE_DL_LIBS})

if(CUDAToolkit_FOUND)
  target_sources(framefuse_kernels PRIVATE
    cuda/bands.cpp cuda/cuda_backend.cpp cuda/early_chroma.cpp cuda/module.cpp cuda/nvrtc.cpp
    cuda/pass_shape.cpp cuda/pass_source.cpp cuda/runtime.cpp)
  target_compile_definitions(framefuse_kernels
    PUBLIC FRAMEFUSE_WITH_CUDA PRIVATE FRAMEFUSE_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
  target_link_libraries(framefuse_kernels PUBLIC CUDA::cudart_static)
else()
  target_sources(framefuse_kernels PRIVATE cuda/absent.cpp)
endif()
