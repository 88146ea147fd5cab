#include "tests/support/test_image.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <stdexcept>

namespace framefuse::test {

ImageType type_of(int width, int height, std::string_view format, Colour colour) {
  if (find_pixel_format(format) == nullptr) throw std::invalid_argument(std::string(format));
  return {width, height, find_pixel_format(format), colour};
}

TestImage::TestImage(const ImageType& type, Rows rows)
    : type_(type), guard_(static_cast<char>(0x51 + 0x11 * static_cast<int>(rows))) {
  for (int plane = 0; plane < type.format->plane_count(); ++plane) {
    const auto length = static_cast<std::ptrdiff_t>(type.format->row_bytes(plane, type.width));
    const int count = type.format->rows(plane, type.height);
    const std::ptrdiff_t pitch = rows == Rows::tight       ? length
                                 : rows == Rows::unaligned ? (length + 6) | 1
                                                           : length / 64 * 64 + 64;
    const std::ptrdiff_t margin = rows == Rows::tight ? 0 : rows == Rows::unaligned ? 67 : 64;
    bytes[plane].assign(2 * margin + pitch * count, guard_);
    first_row_[plane] = margin + (rows == Rows::bottom_up ? pitch * (count - 1) : 0);
    pitch_[plane] = rows == Rows::bottom_up ? -pitch : pitch;
  }
}

int TestImage::width(int channel) const {
  const int shift = channel == 1 || channel == 2 ? type_.format->chroma_shift_x : 0;
  return (type_.width + shift) >> shift;
}

int TestImage::height(int channel) const {
  return type_.format->rows(type_.format->components[channel].plane, type_.height);
}

double TestImage::largest() const { return type_.format->is_float() ? 1 : (1 << type_.format->depth) - 1; }

std::ptrdiff_t TestImage::offset_of(int channel, int x, int y) const {
  const Component& component = type_.format->components[channel];
  return first_row_[component.plane] + y * pitch_[component.plane] + component.offset + x * component.step;
}

double TestImage::at(int channel, int x, int y) const {
  const PixelFormat& format = *type_.format;
  std::uint32_t bits = 0;
  std::memcpy(&bits, &bytes[format.components[channel].plane][offset_of(channel, x, y)],
              format.sample_bytes());
  return format.is_float() ? std::bit_cast<float>(bits) : static_cast<double>(bits) / (1 << format.shift);
}

void TestImage::set(int channel, int x, int y, double value) {
  const PixelFormat& format = *type_.format;
  const std::uint32_t bits = format.is_float()
                                 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                                 : static_cast<std::uint32_t>(std::lround(value)) << format.shift;
  std::memcpy(&bytes[format.components[channel].plane][offset_of(channel, x, y)], &bits,
              format.sample_bytes());
}

void TestImage::for_each(const std::function<void(int, int, int)>& visit) const {
  for (int channel = 0; channel < 4; ++channel) {
    for (int y = 0; has(channel) && y < height(channel); ++y) {
      for (int x = 0, columns = width(channel); x < columns; ++x) visit(channel, x, y);
    }
  }
}

TestImage& TestImage::fill(const std::function<double(int, int, int)>& value) {
  for_each([&](int channel, int x, int y) { set(channel, x, y, value(channel, x, y)); });
  return *this;
}

TestImage& TestImage::fill_noise(unsigned seed, double low, double high) {
  std::mt19937 random(seed);
  return fill(
      [&](int, int, int) { return (low + (high - low) * random() / std::mt19937::max()) * largest(); });
}

bool TestImage::guards_are_intact() const {
  for (int plane = 0; plane < type_.format->plane_count(); ++plane) {
    std::vector<char> guards = bytes[plane];
    for (int y = 0; y < type_.format->rows(plane, type_.height); ++y) {
      std::fill_n(&guards[first_row_[plane] + y * pitch_[plane]], type_.format->row_bytes(plane, type_.width),
                  guard_);
    }
    if (guards != std::vector<char>(guards.size(), guard_)) return false;
  }
  return true;
}

Image TestImage::view(const std::array<char*, 4>& starts) const {
  Image image{type_, {}, interlaced, starts[0] != nullptr ? Memory::device : Memory::host};
  for (int plane = 0; plane < type_.format->plane_count(); ++plane) {
    char* start = starts[plane] != nullptr ? starts[plane] : const_cast<char*>(bytes[plane].data());
    image.planes[plane] = {start + first_row_[plane], pitch_[plane]};
  }
  return image;
}

double difference(const TestImage& a, const TestImage& b) {
  double worst = 0;
  a.for_each([&](int channel, int x, int y) {
    const double gap = std::abs(a.at(channel, x, y) - b.at(channel, x, y));
    worst = std::isnan(gap) ? INFINITY : std::max(worst, gap);
  });
  return a.type().format->is_float() ? worst * 65535 : worst;
}

}  // namespace framefuse::test
