#pragma once

#include "io/settings.hpp"
#include "kernels/letter_case.hpp"

namespace framefuse::io {

// What can be told of an output's encoder before the output is opened.

inline bool is_nvenc(std::string_view encoder_name) { return encoder_name.ends_with("_nvenc"); }
inline bool names_nvenc(const OutputSettings& output) { return is_nvenc(output.codec); }

inline bool may_encode_jpeg(const OutputSettings& output) {
  if (output.encoder == CodecPlace::cpu) return false;
  if (!output.codec.empty()) return output.codec == "mjpeg";
  const std::string extension = lower_case(std::filesystem::path(output.path).extension().string());
  return output.format == "mjpeg" || extension == ".jpg" || extension == ".jpeg" || extension == ".mjpeg" ||
         extension == ".mjpg";
}

}  // namespace framefuse::io
