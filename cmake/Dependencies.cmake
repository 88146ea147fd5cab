find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(Highway REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(XXHash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(FFmpeg REQUIRED IMPORTED_TARGET
  libavformat>=59.27 libavcodec libavutil libavfilter libswscale libswresample)

if(FRAMEFUSE_CUDA)
  find_package(CUDAToolkit 11.8 QUIET)
  if(NOT CUDAToolkit_FOUND)
    message(NOTICE "No CUDA Toolkit (11.8 or later) was found, so this build is CPU-only. For the GPU back "
      "end, install it from https://developer.nvidia.com/cuda-downloads and build again.")
  endif()
endif()
