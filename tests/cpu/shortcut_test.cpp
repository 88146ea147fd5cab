// The CPU takes shortcuts for 8-bit samples. Deep samples take none, so they give the answer to agree with.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <thread>

#include "kernels/cpu/pieces.hpp"
#include "tests/support/backends.hpp"

namespace framefuse::test {
namespace {

std::vector<std::string> cpu_names() {
  std::vector<std::string> names = backend_names();
  std::erase(names, "cuda");
  return names;
}

const std::vector<Flags> chains{{"invert"},
                                {"grayscale"},
                                {"adjust contrast=1.3 saturation=1.4 gamma=0.8"},
                                {"adjust hue=40"},
                                {"flip direction=both", "adjust gamma=1.5"},
                                {"rotate angle=270", "invert"},
                                {"rotate", "rotate"},
                                {"rotate", "vignette"},
                                {"rotate", "blur sigma=1"},
                                {"rotate angle=7"},
                                {"crop x=2 y=4", "threshold level=0.4 softness=0.3"},
                                {"pad x=6 y=2 width=200 height=100 color=red", "adjust gamma=1.2"},
                                {"pad x=5 y=3"},
                                {"median", "invert"},
                                {"invert", "median radius=2"},
                                {"median radius=3"},
                                {"overlay file=noise x=7 y=3", "adjust gamma=1.2"},
                                {"flip", "overlay file=noise x=-9 anchor=bottom_right"},
                                {"sharpen", "adjust saturation=0.5"},
                                {"curves all=0.4/0.6 red=0.5/0.4"},
                                {"colorspace primaries=bt2020"},
                                {"scale width=90 height=120"}};

/// In 8-bit codes. In limited range, a deep code is 256 times the narrow one.
double worst_error(const TestImage& narrow, const TestImage& deep) {
  double worst = 0;
  narrow.for_each([&](int c, int x, int y) {
    worst = std::max(worst, std::abs(narrow.at(c, x, y) - std::min(deep.at(c, x, y) / 256, 255.0)));
  });
  return worst;
}

using Shortcuts = OnBackend;

TEST_P(Shortcuts, AgreeWithDeepSamples) {
  const std::vector<std::array<const char*, 2>> formats{{"yuv420p", "yuv420p16"}, {"nv12", "yuv420p16"}};
  for (const auto& [narrow, deep] : formats) {
    for (const Size size : {Size{150, 84}, {67, 33}}) {
      for (const bool interlaced : {false, true}) {
        TestImage input = TestImage(type_of(size.width, size.height, narrow)).fill_noise(1);
        TestImage deepened = TestImage(type_of(size.width, size.height, deep)).fill([&](int c, int x, int y) {
          return input.at(c, x, y) * 256;
        });
        input.interlaced = deepened.interlaced = interlaced;
        for (const Flags& flags : chains) {
          const double worst = worst_error(filtered(flags, input), filtered(flags, deepened));
          // Rounding takes half a code, and a filter may choose coarser tables or fewer taps for 8 bits.
          EXPECT_LT(worst, 1) << fmt::format("{} on {}, interlaced {}", flags, to_string(input.type()),
                                             interlaced);
        }
      }
    }
  }
}

TEST_P(Shortcuts, DeinterlacingInFixedPointAgreesWithDeepSamples) {
  for (const Flags& after : {Flags{},
                             {"scale width=100"},
                             {"blur", "blur sigma=5", "sharpen"},
                             {"median"},
                             {"flip"},
                             {"rotate", "blur"},
                             {"crop x=2 y=4", "blur"},
                             {"kernel code=return c.at(1, 1);"}}) {
    for (const char* rate : {"frame", "field"}) {
      Flags flags{fmt::format("deinterlace order=bottom rate={}", rate)};
      flags.insert(flags.end(), after.begin(), after.end());
      const auto runner_for = [&](const ImageType& type) {
        return Runner(GetParam(), filters_of(flags), {type, type_after(filters_of(flags), type)});
      };
      TestImage input(type_of(150, 37, "yuv420p"));
      TestImage deepened(type_of(150, 37, "yuv420p16"));
      Runner narrow = runner_for(input.type());
      Runner deep = runner_for(deepened.type());
      for (unsigned frame = 0; frame < 5; ++frame) {
        // Still detail under a noise that grows to the right, from none to all of the range.
        const TestImage still = TestImage(input.type()).fill_noise(9);
        const TestImage noise = TestImage(input.type()).fill_noise(frame);
        input.fill([&](int c, int x, int y) {
          return std::rint(
              std::lerp(still.at(c, x, y), noise.at(c, x, y), std::pow(1.0 * x / input.width(c), 3)));
        });
        deepened.fill([&](int c, int x, int y) { return input.at(c, x, y) * 256; });
        EXPECT_LT(worst_error(narrow(input), deep(deepened)), 0.75)
            << fmt::format("{}, frame {}", flags, frame);
      }
    }
  }
}

/// Interleaved samples go through a ring of rows, which is shorter than these filters; planes are summed
/// where they lie.
TEST_P(Shortcuts, ShrinkingToAFewRowsIsTheSameForEveryLayout) {
  const TestImage planes = TestImage(type_of(1300, 900, "gbrp")).fill([](int c, int x, int y) {
    return (x / 9 + y / 5 + 50 * c) % 256;
  });
  const TestImage packed =
      TestImage(type_of(1300, 900, "rgb24")).fill([&](int c, int x, int y) { return planes.at(c, x, y); });
  for (const int height : {1, 6}) {
    const Flags flags{fmt::format("scale width=5 height={}", height)};
    const ImageType deep = type_of(5, height, "gbrp16");
    EXPECT_LE(difference(filtered(flags, packed, deep), filtered(flags, planes, deep)), 1) << height;
  }
}

TEST_P(Shortcuts, DeepCodesAreRoundedOnce) {
  const TestImage input = TestImage(type_of(200, 40, "gbrpf32")).fill_noise(3);
  const TestImage wanted = TestImage(type_of(200, 40, "gbrp16")).fill([&](int c, int x, int y) {
    return std::rint(input.at(c, x, y) * 65535);
  });
  EXPECT_EQ(difference(filtered({}, input, wanted.type()), wanted), 0);
}

FRAMEFUSE_RUN_ON(Shortcuts, cpu_names());

TEST(CpuBackend, ThreadsAndOtherCallersChangeNoResult) {
  const TestImage input = TestImage(type_of(2200, 130, "yuv420p")).fill_noise(2);
  const auto second_result = [&](const std::shared_ptr<Backend>& backend, const Flags& flags) {
    TestImage output(type_after(filters_of(flags), input.type()));
    CompiledChain chain(backend, filters_of(flags), {input.type(), output.type()});
    for (const int number : {0, 1}) chain.run(input.view(), output.view(), {number, 0});
    return output;
  };
  const std::shared_ptr<Backend> shared = make_cpu_backend(5);
  std::vector<std::jthread> callers;
  for (const Flags& flags : {Flags{"equalize", "blur", "edges"},
                             {"deinterlace order=top", "scale width=1400"},
                             {"median", "overlay file=noise y=50"},
                             {"rotate", "levels black=0.1"}}) {
    callers.emplace_back([&, flags] {
      EXPECT_EQ(difference(second_result(shared, flags), second_result(make_cpu_backend(1), flags)), 0)
          << flags[0];
    });
  }
}

std::vector<float> table_of(const std::function<double(double)>& curve) {
  std::vector<float> table(4097);
  for (int entry = 0; entry <= 4096; ++entry) table[entry] = static_cast<float>(curve(entry / 4096.0));
  return table;
}

TEST(Pieces, FollowASmoothCurveAndRefuseARoughOne) {
  const TableCurve curve{4096, {}};
  const auto pieces = fit_pieces(curve, table_of([](double x) { return std::pow(x, 2.4); }), 3e-7);
  ASSERT_TRUE(pieces);
  EXPECT_EQ(pieces->coefficients[0][0], 0);
  EXPECT_NEAR(pieces->coefficients[0][Pieces::count / 2], std::pow(0.5, 2.4), 1e-7);
  EXPECT_FALSE(fit_pieces(curve, table_of([](double x) { return x < 0.3 ? x : x + 0.002; }), 1e-4));
}

}  // namespace
}  // namespace framefuse::test
