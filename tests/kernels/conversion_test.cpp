// Pixel formats and colour, against published code values.
#include <gmock/gmock.h>

#include "tests/support/backends.hpp"

namespace framefuse::test {
namespace {

using Conversion = OnBackend;
using testing::ElementsAreArray;

TestImage solid(const ImageType& type, std::array<double, 4> codes) {
  return TestImage(type).fill([&](int channel, int, int) { return codes[channel]; });
}

TEST_P(Conversion, PrimariesHaveTheirStandardCodes) {
  struct Known {
    const char* format;
    Colour colour;
    std::array<std::array<double, 4>, 3> red_green_blue;
  };
  using enum ColourMatrix;
  for (const Known& known : {
           Known{"yuv420p", {bt601, false}, {{{81, 90, 240}, {145, 54, 34}, {41, 240, 110}}}},
           Known{"nv12", {bt709, false}, {{{63, 102, 240}, {173, 42, 26}, {32, 240, 118}}}},
           Known{"yuyv422", {bt601, true}, {{{76, 85, 255}, {150, 44, 21}, {29, 255, 107}}}},
           Known{"yuv422p10", {bt709, false}, {{{250, 409, 960}, {691, 167, 105}, {127, 960, 471}}}},
           Known{"p010", {bt2020, false}, {{{294, 387, 960}, {658, 189, 100}, {116, 960, 476}}}},
       }) {
    for (int primary = 0; primary < 3; ++primary) {
      std::array<double, 4> codes{};
      codes[primary] = 255;
      const TestImage rgb = solid(type_of(35, 5, "rgb24"), codes);
      const TestImage yuv = solid(type_of(35, 5, known.format, known.colour), known.red_green_blue[primary]);
      EXPECT_EQ(difference(filtered({}, rgb, yuv.type()), yuv), 0) << known.format << ' ' << primary;
      EXPECT_LE(difference(filtered({}, yuv, rgb.type()), rgb), 1) << known.format << ' ' << primary;
    }
  }
}

TEST_P(Conversion, ChangesMatrixRangeAndDepthAtOnce) {
  const TestImage red_601 = solid(type_of(6, 6, "yuv420p", {ColourMatrix::bt601}), {81, 90, 240});
  const TestImage red_709 = solid(type_of(6, 6, "yuv420p10", {ColourMatrix::bt709, true}), {217, 395, 1023});
  EXPECT_LE(difference(filtered({}, red_601, red_709.type()), red_709), 2);  // 8 bits' rounding, in 10 bits.
}

TEST_P(Conversion, BytesLieInTheDocumentedOrder) {
  const auto bytes_of = [&](const TestImage& source, const char* format, int plane) {
    const ImageType type = type_of(2, 1, format);
    const std::vector<char> bytes =
        Runner(GetParam(), {}, {source.type(), type})(source, Rows::tight).bytes[plane];
    return std::vector<unsigned char>(bytes.begin(), bytes.end());
  };
  const TestImage yuv =
      TestImage(type_of(2, 1, "yuv422p")).fill([](int c, int x, int) { return 20 + 10 * c + x; });
  EXPECT_THAT(bytes_of(yuv, "yuyv422", 0), ElementsAreArray({20, 30, 21, 40}));
  EXPECT_THAT(bytes_of(yuv, "uyvy422", 0), ElementsAreArray({30, 20, 40, 21}));
  EXPECT_THAT(bytes_of(yuv, "nv12", 1), ElementsAreArray({30, 40}));
  EXPECT_THAT(bytes_of(yuv, "nv21", 1), ElementsAreArray({40, 30}));
  EXPECT_THAT(bytes_of(yuv, "p010", 1), ElementsAreArray({0, 30, 0, 40}));
  EXPECT_THAT(bytes_of(yuv, "yuv420p10", 2), ElementsAreArray({160, 0}));
  const TestImage rgb = solid(type_of(2, 1, "rgb24"), {1, 2, 3});
  EXPECT_THAT(bytes_of(rgb, "bgra", 0), ElementsAreArray({3, 2, 1, 255, 3, 2, 1, 255}));
  EXPECT_THAT(bytes_of(rgb, "bgr48", 0), ElementsAreArray({3, 3, 2, 2, 1, 1, 3, 3, 2, 2, 1, 1}));
  EXPECT_THAT(bytes_of(rgb, "gbrp", 0), ElementsAreArray({2, 2}));
}

TEST_P(Conversion, EveryFormatIsCopiedBitForBit) {
  for (const PixelFormat& format : pixel_formats()) {
    const TestImage input = TestImage(type_of(83, 7, format.name), Rows::aligned).fill_noise(1);
    EXPECT_EQ(difference(filtered({}, input), input), 0) << format.name;
  }
}

TEST_P(Conversion, ChromaIsInterpolatedFromItsPosition) {
  struct Siting {
    ChromaPosition position;
    double x;
    double y;
  };
  using enum ChromaPosition;
  for (const Siting siting : {Siting{left, 0, 0.5}, {center, 0.5, 0.5}, {top_left, 0, 0}, {bottom, 0.5, 1}}) {
    const Colour colour{ColourMatrix::bt709, false, siting.position};
    // A slope, which interpolation must reproduce wherever it has a sample on both sides.
    const auto slope = [](int channel, double x, double y) { return 500 + 64 * x + 512 * y * channel; };
    const TestImage input =
        TestImage(type_of(600, 12, "yuv420p16", colour), Rows::aligned).fill([&](int c, int x, int y) {
          return c == 0 ? 0 : slope(c, 2 * x + siting.x, 2 * y + siting.y);
        });
    const TestImage wanted = TestImage(type_of(600, 12, "yuv444p16", colour)).fill([&](int c, int x, int y) {
      return c == 0 ? 0
                    : slope(c, std::clamp<double>(x, siting.x, 598 + siting.x),
                            std::clamp<double>(y, siting.y, 10 + siting.y));
    });
    EXPECT_EQ(difference(filtered({}, input, wanted.type()), wanted), 0) << static_cast<int>(siting.position);
  }
}

TEST_P(Conversion, ChromaIsAveragedWithTheEdgeRepeated) {
  for (const char* format : {"yuv444p", "yuv422p"}) {
    const TestImage input = TestImage(type_of(67, 5, format), Rows::aligned).fill_noise(2);
    const int across = input.width(1) == 67 ? 2 : 1;
    const TestImage wanted = TestImage(type_of(67, 5, "yuv420p16")).fill([&](int c, int x, int y) {
      if (c == 0) return 256 * input.at(c, x, y);
      double sum = 0;
      for (int i = 0; i < 4; ++i) {
        sum += input.at(c, std::min(across * x + i % across, input.width(c) - 1), std::min(2 * y + i / 2, 4));
      }
      return 64 * sum;
    });
    EXPECT_EQ(difference(filtered({}, input, wanted.type()), wanted), 0) << format;
  }
}

FRAMEFUSE_RUN_ON(Conversion, backend_names());

}  // namespace
}  // namespace framefuse::test
