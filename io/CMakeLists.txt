find_package(ALSA REQUIRED)

add_library(framefuse_io STATIC
  audio_converter.cpp
  baggage.cpp
  camera.cpp
  camera_mode.cpp
  capture_queue.cpp
  codecs.cpp
  cut_reader.cpp
  demuxer.cpp
  destination.cpp
  display_matrix.cpp
  encoder_options.cpp
  file_sink.cpp
  file_source.cpp
  libav.cpp
  libav_versions.cpp
  live_clock.cpp
  live_connection.cpp
  live_options.cpp
  live_sink.cpp
  live_source.cpp
  local_file.cpp
  loopback_sink.cpp
  media.cpp
  microphone.cpp
  muxer.cpp
  numbered_name.cpp
  other_tracks.cpp
  output_format.cpp
  output_picture.cpp
  palette.cpp
  pattern.cpp
  pixel_format.cpp
  scaler.cpp
  slot_frame.cpp
  still.cpp
  stoppable_encoder.cpp
  subtitle_converter.cpp
  thumbnail.cpp
  timeline.cpp
  video_decoder.cpp
  video_device.cpp
  video_encoder.cpp
  watchdog.cpp
  worker.cpp)
target_link_libraries(framefuse_io PUBLIC framefuse_kernels PRIVATE PkgConfig::FFmpeg ALSA::ALSA spdlog::spdlog Threads::Threads)
