#pragma once

#include <cstdint>
#include <span>

#include "framefuse/image.hpp"
#include "kernels/orientation.hpp"

namespace framefuse {

/// A picture or a video that a filter uses beside its input. Used by one thread at a time.
class Footage {
 public:
  struct Shot {
    Image image;                      ///< In host memory, valid until the next call.
    std::span<const std::byte> span;  ///< Holds all its planes.
    std::int64_t serial = 0;          ///< Changes when the picture does.
  };

  virtual ~Footage() = default;
  [[nodiscard]] virtual ImageType type() const = 0;
  [[nodiscard]] virtual Orientation orientation() const = 0;
  [[nodiscard]] virtual bool is_still() const = 0;
  /// What shows at `time`; past the end, the last picture.
  virtual Shot at(double time) = 0;
};

}  // namespace framefuse
