#pragma once

#include <memory>
#include <optional>

#include "framefuse/config.hpp"
#include "framefuse/image.hpp"

namespace framefuse {

/// An image in a stream's ring. Its pixels stay valid, even after the stream ends, until it is destroyed.
class Frame {
 public:
  Frame(Frame&&) noexcept = default;
  Frame& operator=(Frame&&) noexcept = default;

  [[nodiscard]] const Image& image() const { return image_; }
  void set_interlaced(bool interlaced, bool bottom_field_first = false) {
    image_.interlaced = interlaced;
    image_.bottom_field_first = bottom_field_first;
  }

  double time = 0;  ///< In seconds, for kernels. A result has the time of its input.

 private:
  friend class Stream;
  Frame(const Image& image, std::shared_ptr<std::byte> slot) : image_(image), slot_(std::move(slot)) {}

  Image image_;
  std::shared_ptr<std::byte> slot_;
};

/// Filters frames in host memory through the pinned ring, with upload, kernels and download overlapped.
/// One thread may push while another receives. After an error in either, both throw it.
class Stream {
 public:
  /// Uses the filters and the `[pipeline]` section of `config`. Throws ConfigError or Error.
  Stream(const Config& config, const ImageType& input, const ImageType& output);
  Stream(Stream&&) noexcept;
  Stream& operator=(Stream&&) noexcept;
  ~Stream();

  /// A frame to fill and push. It holds old pixels.
  [[nodiscard]] Frame acquire();

  /// Waits while `capacity()` results have not been received.
  void push(Frame frame);
  [[nodiscard]] int capacity() const;

  /// No more frames will be pushed.
  void close();

  /// Waits for the next result, in the order of pushing. Nothing once the stream is closed and empty.
  std::optional<Frame> receive();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace framefuse
