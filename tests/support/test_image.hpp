#pragma once

#include <functional>
#include <random>
#include <vector>

#include "framefuse/image.hpp"

namespace framefuse::test {

ImageType type_of(int width, int height, std::string_view format, Colour colour = {});
inline constexpr Colour full_range{ColourMatrix::bt601, true};

enum class Rows {
  tight,      ///< No byte before, between or after: a sanitizer sees any step outside.
  aligned,    ///< On multiples of 64 bytes, with guard bytes around.
  unaligned,  ///< An odd start and an odd pitch, with guard bytes around.
  bottom_up,  ///< As aligned, with a negative pitch.
};

/// An image that owns its planes. Samples are code values, or floats as they are.
class TestImage {
 public:
  explicit TestImage(const ImageType& type, Rows rows = Rows::tight);

  [[nodiscard]] const ImageType& type() const { return type_; }
  [[nodiscard]] bool has(int channel) const { return type_.format->components[channel].plane >= 0; }
  [[nodiscard]] int width(int channel) const;
  [[nodiscard]] int height(int channel) const;
  /// The code for 1.0.
  [[nodiscard]] double largest() const;

  [[nodiscard]] double at(int channel, int x, int y) const;
  void set(int channel, int x, int y, double value);
  void for_each(const std::function<void(int channel, int x, int y)>& visit) const;
  TestImage& fill(const std::function<double(int channel, int x, int y)>& value);
  /// Uniform between these fractions of `largest()`.
  TestImage& fill_noise(unsigned seed, double low = 0, double high = 1);

  [[nodiscard]] bool guards_are_intact() const;

  /// The view, with each plane's bytes at `starts`, or else where they are.
  [[nodiscard]] Image view(const std::array<char*, 4>& starts = {}) const;

  std::array<std::vector<char>, 4> bytes;
  bool interlaced = false;

 private:
  [[nodiscard]] std::ptrdiff_t offset_of(int channel, int x, int y) const;

  ImageType type_;
  char guard_;
  std::array<std::ptrdiff_t, 4> first_row_{};
  std::array<std::ptrdiff_t, 4> pitch_{};
};

/// The largest difference between samples, in code values; float counts as 16 bits. NaN gives infinity.
double difference(const TestImage& a, const TestImage& b);

}  // namespace framefuse::test
