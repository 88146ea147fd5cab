add_library(framefuse_io STATIC
  cut_reader.cpp
  demuxer.cpp
  display_matrix.cpp
  file_source.cpp
  libav.cpp
  libav_versions.cpp
  local_file.cpp
  media.cpp
  numbered_name.cpp
  pixel_format.cpp
  scaler.cpp
  slot_frame.cpp
  still.cpp
  timeline.cpp
  video_decoder.cpp)
target_link_libraries(framefuse_io PUBLIC framefuse_kernels PRIVATE PkgConfig::FFmpeg spdlog::spdlog)
