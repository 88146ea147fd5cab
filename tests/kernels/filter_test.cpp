// Each filter against an answer worked out here in double precision.
#include <algorithm>
#include <cmath>

#include "tests/support/backends.hpp"

namespace framefuse::test {
namespace {

using Filters = OnBackend;

TestImage noise(const char* format, Colour colour = {}) {
  return TestImage(type_of(131, 67, format, colour), Rows::aligned).fill_noise(1);
}

TEST_P(Filters, GrayscaleWeighsRgbAndKeepsAlpha) {
  const TestImage input = noise("rgba");
  using Weights = std::pair<const char*, std::array<double, 3>>;
  for (const Weights& weights : {Weights{"auto", {0.299, 0.587, 0.114}},
                                 {"bt601", {0.299, 0.587, 0.114}},
                                 {"bt709", {0.2126, 0.7152, 0.0722}},
                                 {"average", {1 / 3.0, 1 / 3.0, 1 / 3.0}}}) {
    const TestImage result = filtered({std::string("grayscale weights=") + weights.first}, input);
    result.for_each([&](int c, int x, int y) {
      double wanted = c == 3 ? input.at(3, x, y) : 0;
      for (int part = 0; c < 3 && part < 3; ++part) wanted += weights.second[part] * input.at(part, x, y);
      ASSERT_NEAR(result.at(c, x, y), wanted, 0.501) << weights.first;
    });
  }
}

TEST_P(Filters, GrayscaleKeepsTheLumaOfYuv) {
  const TestImage input = noise("yuv420p10");
  const TestImage wanted =
      TestImage(input.type()).fill([&](int c, int x, int y) { return c == 0 ? input.at(0, x, y) : 512; });
  EXPECT_EQ(difference(filtered({"grayscale"}, input), wanted), 0);
}

TEST_P(Filters, InvertMirrorsEachRange) {
  const auto expect = [&](const TestImage& input, std::array<double, 3> sums) {
    const TestImage wanted = TestImage(input.type()).fill([&](int c, int x, int y) {
      return c == 3 ? input.at(c, x, y) : std::clamp(sums[c] - input.at(c, x, y), 0.0, input.largest());
    });
    EXPECT_EQ(difference(filtered({"invert"}, input), wanted), 0) << to_string(input.type());
  };
  expect(noise("bgra"), {255, 255, 255});
  expect(noise("rgb48"), {65535, 65535, 65535});
  expect(noise("yuv420p"), {16 + 235, 256, 256});
  expect(noise("yuva420p", full_range), {255, 256, 256});
}

TEST_P(Filters, PremultipliedColourIsFilteredAsStraight) {
  const TestImage straight = noise("rgba");
  const TestImage input = filtered({}, straight, type_of(131, 67, "rgba", {.premultiplied = true}));
  const TestImage inverse = filtered({"invert"}, input);
  input.for_each([&](int c, int x, int y) {
    const double alpha = straight.at(3, x, y);
    ASSERT_NEAR(input.at(c, x, y), c == 3 ? alpha : straight.at(c, x, y) * alpha / 255, 0.51);
    ASSERT_EQ(inverse.at(c, x, y), c == 3 ? alpha : alpha - input.at(c, x, y));
  });
  EXPECT_EQ(difference(filtered({}, input), input), 0);
}

TEST_P(Filters, OnlyGrayGoesIntoAnUnknownMatrix) {
  const ImageType other = type_of(131, 67, "yuv420p", {ColourMatrix::other});
  const TestImage gray = noise("gray");
  EXPECT_EQ(difference(filtered({}, gray, other), filtered({}, gray, type_of(131, 67, "yuv420p"))), 0);
  EXPECT_THROW(filtered({}, noise("yuv420p"), other), ConfigError);
}

TEST_P(Filters, AdjustDoesNothingByDefault) {
  for (const char* format : {"yuv420p", "yuv444p16", "rgb24", "gray"}) {
    EXPECT_EQ(difference(filtered({"adjust"}, noise(format)), noise(format)), 0) << format;
  }
}

TEST_P(Filters, AdjustsBrightnessAndContrastOfEachRgbChannel) {
  const TestImage input = noise("rgb24");
  const TestImage wanted = TestImage(input.type()).fill([&](int c, int x, int y) {
    return 255 * std::clamp((input.at(c, x, y) / 255 - 0.5) * 1.4 + 0.5 + 0.1, 0.0, 1.0);
  });
  EXPECT_LE(difference(filtered({"adjust brightness=0.1 contrast=1.4"}, input), wanted), 1);
}

TEST_P(Filters, AdjustsGammaSaturationAndHue) {
  const TestImage input = noise("yuv444p16", full_range);
  const TestImage wanted = TestImage(input.type()).fill([&](int c, int x, int y) {
    if (c == 0) return 65535 * std::pow(input.at(0, x, y) / 65535, 1 / 2.2);
    return 32768 + (c == 1 ? -0.5 : 0.5) * (input.at(3 - c, x, y) - 32768);  // A quarter turn, and halved.
  });
  EXPECT_LE(difference(filtered({"adjust gamma=2.2 saturation=0.5 hue=90"}, input), wanted), 1);

  const TestImage red =
      TestImage(type_of(1, 1, "rgb24")).fill([](int c, int, int) { return c == 0 ? 200 : 50; });
  const TestImage turned = filtered({"adjust hue=120"}, red);
  EXPECT_GT(turned.at(1, 0, 0), std::max(turned.at(0, 0, 0), turned.at(2, 0, 0)) + 50);
}

TEST_P(Filters, AdjustStaysInTheLegalRange) {
  const TestImage input = TestImage(type_of(64, 8, "yuv420p")).fill_noise(2, 16 / 255.0, 235 / 255.0);
  const TestImage result = filtered({"adjust contrast=5 saturation=3"}, input);
  result.for_each([&](int c, int x, int y) {
    ASSERT_GE(result.at(c, x, y), 16);
    ASSERT_LE(result.at(c, x, y), c == 0 ? 235 : 240);
  });
}

/// Plain equalisation of luma between two code values.
TestImage equalized(const TestImage& input, double black, double white, double strength = 1) {
  std::vector<double> sorted;
  const auto luma = [&](int x, int y) { return std::clamp(input.at(0, x, y), black, white); };
  input.for_each([&](int c, int x, int y) {
    if (c == 0) sorted.push_back(luma(x, y));
  });
  std::ranges::sort(sorted);
  const auto up_to = [&](double code) {
    return static_cast<double>(std::ranges::upper_bound(sorted, code) - sorted.begin());
  };
  return TestImage(input.type()).fill([&](int c, int x, int y) {
    if (c != 0) return input.at(c, x, y);
    const double share = (up_to(luma(x, y)) - up_to(sorted[0])) / (up_to(white) - up_to(sorted[0]));
    return std::lerp(luma(x, y), black + share * (white - black), strength);
  });
}

TEST_P(Filters, EqualizeSpreadsLumaOverTheLegalRangeAndKeepsChroma) {
  const auto expect = [&](const char* format, Colour colour, double black, double white) {
    for (const double high : {0.4, 1.0}) {
      const TestImage input = TestImage(type_of(1100, 131, format, colour), Rows::aligned)
                                  .fill_noise(3, high == 1 ? 0 : 0.2, high);
      EXPECT_LE(difference(filtered({"equalize"}, input), equalized(input, black, white)), 1) << format;
      EXPECT_LE(difference(filtered({"equalize strength=0.3"}, input), equalized(input, black, white, 0.3)),
                1)
          << format;
      EXPECT_EQ(difference(filtered({"equalize strength=0"}, input), input), 0) << format;
    }
  };
  expect("yuv420p", {}, 16, 235);
  expect("p010", {}, 64, 940);
  expect("yuv444p12", {}, 256, 3760);
  expect("gray16", full_range, 0, 65535);
}

TEST_P(Filters, EqualizeCountsMorePixelsThanAGpuHoldsAtOnce) {
  const TestImage input =
      TestImage(type_of(4100, 2203, "gray", full_range), Rows::aligned).fill([](int, int x, int y) {
        return y / 12 + (x * 7 + y) % 61;
      });
  const TestImage expected = equalized(input, 0, 255);
  Runner run = runner({"equalize smoothing=0"}, input.type());
  for (int frame = 0; frame < 2; ++frame) EXPECT_LE(difference(run(input), expected), 1);
}

TEST_P(Filters, EqualizeLeavesAFlatPictureAlone) {
  const TestImage flat =
      TestImage(type_of(70, 30, "gray", full_range)).fill([](int, int, int) { return 77; });
  EXPECT_EQ(difference(filtered({"equalize"}, flat), flat), 0);
}

TEST_P(Filters, EqualizeIsSteadyUntilACut) {
  const ImageType type = type_of(100, 100, "gray", full_range);
  const TestImage scene = TestImage(type).fill_noise(4, 0.1, 0.5);
  const TestImage with_lamp =
      TestImage(type).fill([&](int, int x, int y) { return y < 10 ? 250 : scene.at(0, x, y); });
  const TestImage other_scene = TestImage(type).fill_noise(5, 0.45, 0.9);
  const auto flicker = [&](Runner& run) {
    const TestImage before = run(scene);
    const TestImage after = run(with_lamp);
    double worst = 0;
    for (int x = 0; x < 100; ++x) worst = std::max(worst, std::abs(before.at(0, x, 50) - after.at(0, x, 50)));
    return worst;
  };
  Runner unsmoothed = runner({"equalize smoothing=0"}, type);
  EXPECT_GE(flicker(unsmoothed), 20);
  EXPECT_LE(difference(unsmoothed(scene), equalized(scene, 0, 255)), 1);

  Runner smoothed = runner({"equalize"}, type);
  EXPECT_LE(flicker(smoothed), 3);
  for (int frame = 0; frame < 50; ++frame) smoothed(with_lamp);
  EXPECT_LE(difference(smoothed(with_lamp), equalized(with_lamp, 0, 255)), 1);
  EXPECT_LE(difference(smoothed(other_scene), equalized(other_scene, 0, 255)), 1);
}

std::vector<double> gaussian(const TestImage& input, int channel, double sigma_x, double sigma_y) {
  const int width = input.width(channel);
  const int height = input.height(channel);
  std::vector<double> values(width * height);
  for (int i = 0; i < width * height; ++i) values[i] = input.at(channel, i % width, i / width);
  for (const bool across : {true, false}) {
    const double sigma = across ? sigma_x : sigma_y;
    const int size = across ? width : height;
    const int step = across ? 1 : width;
    const int radius = static_cast<int>(7 * sigma) + 1;
    std::vector<double> result(values.size());
    for (int at = 0; at < size; ++at) {
      std::vector<double> weights(size);
      double sum = 0;
      for (int tap = -radius; tap <= radius; ++tap) {
        const double weight = std::exp(-0.5 * tap * tap / (sigma * sigma));
        weights[std::clamp(at + tap, 0, size - 1)] += weight;
        sum += weight;
      }
      for (int line = 0; line < (across ? height : width); ++line) {
        const int start = across ? line * width : line;
        for (int i = std::max(0, at - radius); i < std::min(size, at + radius + 1); ++i) {
          result[start + at * step] += weights[i] / sum * values[start + i * step];
        }
      }
    }
    values = result;
  }
  return values;
}

TEST_P(Filters, BlurIsWithinOneCodeOfAGaussianAtEverySigmaAndDepth) {
  for (const char* format : {"yuv420p", "yuv422p10", "gray16"}) {
    // Hard edges at full contrast, noise, and a border unlike what lies inside it.
    TestImage input = TestImage(type_of(601, 75, format), Rows::aligned).fill_noise(6);
    input.fill([&](int c, int x, int y) {
      if (x == 0 || y == 0) return input.largest();
      return x < 90 ? input.at(c, x, y) : (x / 130 + y / 30) % 2 * input.largest();
    });
    for (const double sigma : {0.1, 0.5, 1.0, 2.0, 3.3, 3.6, 4.7, 5.0, 8.0, 20.0, 40.0, 41.0, 150.0, 500.0}) {
      const TestImage result = filtered({"blur sigma=" + std::to_string(sigma)}, input);
      for (int c = 0; c < 3 && input.has(c); ++c) {
        const std::vector<double> wanted = gaussian(input, c, input.width(c) < 601 ? sigma / 2 : sigma,
                                                    input.height(c) < 75 ? sigma / 2 : sigma);
        double worst = 0;
        for (int i = 0; i < std::ssize(wanted); ++i) {
          worst = std::max(worst, std::abs(wanted[i] - result.at(c, i % input.width(c), i / input.width(c))));
        }
        EXPECT_LE(worst, 1) << format << " channel " << c << " sigma " << sigma;
      }
    }
  }
}

TEST_P(Filters, BlurHasHalfTheSigmaDownEachField) {
  TestImage input = TestImage(type_of(40, 80, "gray16")).fill_noise(7);
  input.interlaced = true;
  const TestImage result = filtered({"blur sigma=3"}, input);
  for (const int parity : {0, 1}) {
    const TestImage field = TestImage(type_of(40, 40, "gray16")).fill([&](int, int x, int y) {
      return input.at(0, x, 2 * y + parity);
    });
    const std::vector<double> wanted = gaussian(field, 0, 3, 1.5);
    field.for_each(
        [&](int, int x, int y) { ASSERT_NEAR(result.at(0, x, 2 * y + parity), wanted[y * 40 + x], 1); });
  }
}

TEST_P(Filters, BlurTakesNoColourFromTransparentPixels) {
  const TestImage input = TestImage(type_of(40, 4, "rgba")).fill([](int c, int x, int) {
    return (x < 20 ? std::array{255, 0, 0, 255} : std::array{0, 255, 0, 0})[c];
  });
  const TestImage result = filtered({"blur sigma=3"}, input);
  const std::vector<double> alpha = gaussian(input, 3, 3, 3);
  for (int x = 0; x < 40; ++x) EXPECT_NEAR(result.at(3, x, 0), alpha[x], 1);
  for (int x = 0; x < 26; ++x) EXPECT_EQ(result.at(1, x, 0), 0) << x;
  EXPECT_EQ(result.at(1, 39, 0), 255);
}

FRAMEFUSE_RUN_ON(Filters, main_backend_names());

}  // namespace
}  // namespace framefuse::test
