#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace framefuse::io {

/// Whether a path is of the form scheme://...
inline bool is_url(std::string_view path) {
  const std::size_t end = path.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+");
  return end != 0 && end != std::string_view::npos && path.substr(end).starts_with("://");
}

struct InputSettings {
  std::string path;           ///< A file, a URL, or "-" for standard input.
  std::string format;         ///< A demuxer's name; empty to detect it.
  std::optional<int> stream;  ///< The video stream's index in the file; absent for the best one.
  double start = 0;           ///< Seconds from the start of the file.
  std::optional<double> duration;
  std::optional<std::int64_t> frames;  ///< Stop after this many; the other tracks end with them.
};

/// A key of `[output]` that framefuse does not know itself: an option of the encoder or the muxer.
struct LibraryOption {
  std::string key;
  std::string value;
  std::string origin;  ///< Such as "job.ini:12" or "--set"; starts the message of an error.
};

struct OutputSettings {
  std::string path;          ///< A file, a URL, "-" for standard output, or "null".
  std::string format;        ///< A muxer's name; empty to go by the extension.
  std::string codec;         ///< An encoder's or a codec's name; empty for the container's default.
  std::string pixel_format;  ///< Empty for the encoder's closest to the input's.
  bool overwrite = false;
  std::vector<LibraryOption> options;
};

}  // namespace framefuse::io
