#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <future>
#include <memory>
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

/// The name of the built-in test picture, as an input.
inline constexpr std::string_view pattern_path = "pattern";

/// Whether a path names a V4L2 node, which need not exist.
inline bool is_video_device(const std::string& path) {
  const auto is_node = [](const std::string& name) {
    return name.starts_with("/dev/video") || name.starts_with("/dev/v4l/");
  };
  std::error_code unknown;
  return is_node(path) || is_node(std::filesystem::canonical(path, unknown).string());
}

struct PictureSize {
  int width = 0;
  int height = 0;

  bool operator==(const PictureSize&) const = default;
};

/// Part `index` of `count`, from 1.
struct Shard {
  int index = 1;
  int count = 1;
};

class Gpu;

/// Where a codec runs.
enum class CodecPlace { automatic, gpu, cpu };

struct InputSettings {
  std::string path;           ///< A file, a URL, or "-" for standard input.
  std::string format;         ///< A demuxer's name; empty to detect it.
  std::optional<int> stream;  ///< The video stream's index in the file; absent for the best one.
  double start = 0;           ///< Seconds from the start of the file.
  std::optional<double> duration;
  std::optional<std::int64_t> frames;  ///< Stop after this many; the other tracks end with them.
  CodecPlace decoder = CodecPlace::automatic;
  int decoders = 0;            ///< How many decode pieces of the input at once; 0 for as many as pay.
  int cores = 0;               ///< The decoder's share of the machine; 0 for all of it.
  bool starts_midway = false;  ///< Set by FileSource for a decoder that starts at a split point.
  /// Set by a job whose filters take frames on a GPU. Ready once CUDA has started; null for the CPU.
  std::shared_future<std::shared_ptr<Gpu>> gpu;
  bool shares_gpu = false;  ///< Other inputs are decoded through the same `gpu`, as in a batch.
  /// Runs work that may wait for `gpu`, so that a live input's `timeout` does not count it.
  std::function<void(const std::function<void()>&)> outside_timeout = [](const auto& work) { work(); };

  bool live = false;  ///< The newest frame wins. What follows applies only then.
  bool loop = false;
  std::optional<bool> pace;  ///< Hold each picture until its time; absent to go by the kind of input.
  bool reconnect = true;
  double timeout = 5;  ///< Seconds without a picture, after which a camera or a stream is reopened.
  std::optional<PictureSize> size;  ///< Of a camera or the pattern, like `rate`.
  std::optional<double> rate;
  std::string microphone;  ///< An ALSA device; empty for none.
  bool on_demand = false;  ///< Release the camera while no output is watched.
  bool low_delay = false;  ///< Set by LiveSource for input that cannot be read ahead.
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
  CodecPlace encoder = CodecPlace::automatic;  ///< Of JPEG; for other video, `codec` says it.
  int encoders = 0;          ///< How many encode pieces of the output at once; 0 for as many as pay.
  int cores = 0;             ///< The encoders' share of the machine; 0 for all of it.
  std::shared_ptr<Gpu> gpu;  ///< Set by a job that runs on one.
  std::vector<LibraryOption> options;
  std::string name = "output";  ///< Of its section.
  bool live = false;            ///< Hold nothing back, and keep a file playable at every moment.
};

}  // namespace framefuse::io
