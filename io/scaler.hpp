#pragma once

#include <optional>

#include "framefuse/image.hpp"
#include "io/libav.hpp"

struct SwsContext;

namespace framefuse::io {

/// Converts on the host what the kernels cannot: rare formats, and pictures of another size.
class Scaler {
 public:
  /// Fills the pixels of `to`. Where nothing differs this is a plain copy.
  void convert(const AVFrame& from, Colour from_colour, AVFrame& to, Colour to_colour);

 private:
  struct Side {
    int width = 0;
    int height = 0;
    AVPixelFormat format = AV_PIX_FMT_NONE;
    ColourMatrix matrix = ColourMatrix::bt601;
    bool full_range = false;

    bool operator==(const Side&) const = default;
  };
  struct Free {
    void operator()(SwsContext* context) const;
  };

  static Side side_of(const AVFrame& frame, Colour colour);
  void prepare(const Side& from, const Side& to);

  Side from_;
  Side to_;
  std::unique_ptr<SwsContext, Free> context_;
};

}  // namespace framefuse::io
