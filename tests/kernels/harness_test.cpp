// Takes every registered filter through formats, sizes, pitches and back ends.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "kernels/parallel_map.hpp"
#include "tests/support/backends.hpp"
#ifdef FRAMEFUSE_WITH_CUDA
#include "kernels/cuda/nvrtc.hpp"
#endif

namespace framefuse::test {
namespace {

std::string noisy_cube() {
  static const ScratchFolder folder;
  std::string text = "LUT_1D_SIZE 3\nLUT_3D_SIZE 5\n0 0 0\n0.4 0.5 0.6\n1 1 1\n";
  std::mt19937 random(1);
  for (int entry = 0; entry < 125; ++entry) {
    for (const int step : {entry % 5, entry / 5 % 5, entry / 25})
      text += fmt::format("{} ", 0.1 + 0.2 * step + random() % 100 * 1e-3);
    text += '\n';
  }
  return folder.write("noisy.cube", text);
}

/// Each filter with its defaults, unless it is listed here with settings that reach more of its code.
const Flags& every_filter() {
  static const Flags flags = [] {
    const std::multimap<std::string, std::string> settings{
        {"adjust", "brightness=0.02 contrast=0.9 saturation=0.8 gamma=1.3 hue=25"},
        {"blur", "sigma=1.5"},
        {"blur", "sigma=7"},
        {"blur", "region=0,0,70%,50% shape=ellipse feather=5 mask=noise strength=0.9"},
        {"box_blur", "radius=2"},
        {"box_blur", "radius=17"},
        {"chroma_key", "image=noise softness=0.5"},
        {"colorspace", "primaries=bt2020 transfer=srgb"},
        {"convolve", "matrix=0,-1,0,1,9,2,0,-1,1"},
        {"crop", "width=1 x=0"},
        {"curves", "all=0/0,0.3/0.4,1/1 red=0.5/0.6"},
        {"deinterlace", "order=top"},
        {"grayscale", "weights=auto"},
        {"grayscale", "weights=bt709"},
        {"kernel", "code=return {p.b, p.g * c.u, p.r, p.a};"},
        {"kernel", "code=return mix(c.at(-1, 2), c.sample(1 - c.u, c.v), 0.5);"},
        {"levels", "black=0.1 white=0.9 gamma=0.8"},
        {"lut", "file=" + noisy_cube()},
        {"median", "radius=1"},
        {"median", "radius=2"},
        {"overlay", "file=noise x=-4 y=-2 opacity=0.8"},
        {"pad", "x=6 y=4 color=red"},
        {"pixelate", "size=6"},
        {"rotate", "angle=90"},
        {"rotate", "angle=20"},
        {"scale", "width=76 height=92"},
        {"scale", "width=50 height=4 method=bicubic"},
        {"sharpen", "amount=0.5"},
        {"threshold", "softness=0.5"},
    };
    Flags all;
    for (const FilterType& type : filter_types()) {
      if (!settings.contains(type.name)) all.push_back(type.name);
      for (auto [entry, end] = settings.equal_range(type.name); entry != end; ++entry)
        all.push_back(type.name + ' ' + entry->second);
    }
    return all;
  }();
  return flags;
}

/// On all cores, since on a GPU most of the time goes into compiling.
void for_every_filter(const std::function<void(const std::string& flag)>& test) {
  map_in_parallel(every_filter(), [&](const std::string& flag) { return test(flag), true; });
}

/// Filters that act only on HDR are told that it is.
PlanRequest request_for(const Flags& flags, const ImageType& type, bool in_place = false) {
  PlanRequest request{type, type_after(filters_of(flags), type), {}, in_place};
  if (std::ranges::count(flags, "tonemap") > 0) request.signal.transfer = Transfer::hlg;
  return request;
}

Runner runner_for(const std::string& backend, const Flags& flags, const ImageType& type,
                  bool in_place = false) {
  return {backend, filters_of(flags), request_for(flags, type, in_place)};
}

/// Alpha stays away from zero, where colour is a quotient of two roundings and nobody sees it.
TestImage noise(const ImageType& type, Rows rows, unsigned seed) {
  TestImage image = TestImage(type, rows).fill_noise(seed);
  return image.fill([&](int c, int x, int y) {
    return c == 3 ? (image.at(c, x, y) + image.largest()) / 2 : image.at(c, x, y);
  });
}

/// One of each way to lay out samples. The other formats differ from these only in numbers.
const std::vector<std::string> layouts{"yuv420p", "yuv422p10", "yuv444p16", "yuva420p", "nv12",   "p010",
                                       "yuyv422", "uyvy422",   "gray",      "ya16",     "rgb24",  "bgra",
                                       "bgr48",   "rgba64",    "gbrp12",    "gbrpf32",  "rgbf32", "bgraf32"};

const std::vector<std::string> varied_layouts{"yuv420p", "p010", "yuyv422", "rgb24", "bgraf32"};

const std::string reference = main_backend_names().back();

struct Case {
  std::string backend;
  std::string format;
};
void PrintTo(const Case& test, std::ostream* out) { *out << test.backend << ' ' << test.format; }

std::vector<Case> cases(const std::vector<std::string>& backends, const std::vector<std::string>& formats) {
  std::vector<Case> all;
  for (const std::string& backend : backends) {
    for (const std::string& format : formats) all.push_back({backend, format});
  }
  return all;
}

class OnFormat : public testing::TestWithParam<Case> {
 protected:
  void SetUp() override { FRAMEFUSE_SKIP_WITHOUT(GetParam().backend); }
};

std::string name_of(const testing::TestParamInfo<Case>& test) {
  return test.param.backend + '_' + test.param.format;
}

using EveryFilter = OnFormat;

TEST_P(EveryFilter, AgreesWithTheBestCpuAtEverySizeAndPitch) {
  for_every_filter([&](const std::string& flag) {
    for (const Size size : {Size{1, 1}, {2, 7}, {32, 4}, {131, 67}, {530, 3}}) {
      const ImageType type = type_of(size.width, size.height, GetParam().format);
      Runner best = runner_for(reference, {flag}, type);
      Runner run = runner_for(GetParam().backend, {flag}, type);
      // Each kind of rows takes the next frame, so filters that remember frames are tried too.
      unsigned seed = 0;
      for (const Rows rows : {Rows::tight, Rows::aligned, Rows::unaligned, Rows::bottom_up}) {
        const TestImage wanted = best(noise(type, Rows::tight, ++seed), Rows::tight);
        EXPECT_LE(difference(run(noise(type, rows, seed), rows), wanted), 1)
            << flag << " on " << to_string(type) << ", rows " << static_cast<int>(rows);
      }
    }
  });
}

/// The other instruction sets run the same source, so a few layouts do for them.
std::vector<Case> every_case() {
  std::vector<Case> all = cases(backend_names(), layouts);
  std::erase_if(all, [](const Case& test) {
    return test.backend != "cuda" && test.backend != reference &&
           std::ranges::count(varied_layouts, test.format) == 0;
  });
  return all;
}

INSTANTIATE_TEST_SUITE_P(On, EveryFilter, testing::ValuesIn(every_case()), name_of);

using Geometry = OnFormat;

TEST_P(Geometry, InPlaceGivesTheSameResult) {
  const ImageType type = type_of(700, 150, GetParam().format);
  const TestImage input = TestImage(type, Rows::aligned).fill_noise(2);
  for_every_filter([&](const std::string& flag) {
    if (request_for({flag}, type).output != type) return;
    const auto run = [&](bool in_place) {
      return runner_for(GetParam().backend, {flag}, type, in_place)(input);
    };
    EXPECT_LE(difference(run(true), run(false)), 1) << flag;
  });
}

TEST_P(Geometry, FieldsAreNeverMixed) {
  for_every_filter([&](const std::string& flag) {
    if (flag.starts_with("deinterlace")) return;
    for (const int height : {22, 24, 37}) {
      const ImageType type = type_of(40, height, GetParam().format);
      TestImage input = TestImage(type).fill_noise(3);
      input.interlaced = true;
      const TestImage result = runner_for(GetParam().backend, {flag}, type)(input);
      for (const int changed_field : {0, 1}) {
        TestImage other = input;
        other.fill([&](int c, int x, int y) { return input.at(c, x, y) / (y % 2 == changed_field ? 3 : 1); });
        const TestImage changed = runner_for(GetParam().backend, {flag}, type)(other, Rows::unaligned);
        int leaks = 0;
        result.for_each([&](int c, int x, int y) {
          leaks += y % 2 != changed_field && result.at(c, x, y) != changed.at(c, x, y);
        });
        EXPECT_EQ(leaks, 0) << flag << " at height " << height;
      }
    }
  });
}

TEST_P(Geometry, FiltersSeeATurnedPictureUpright) {
  const Colour centred{.chroma_position = ChromaPosition::center};  // The one position that no turn moves.
  for (int turn = 1; turn < 8; ++turn) {
    const Orientation orientation{(turn & 1) != 0, (turn & 2) != 0, (turn & 4) != 0};
    const TestImage stored =
        TestImage(type_of(150, 38, GetParam().format, centred), Rows::aligned).fill_noise(4);
    const ImageType type =
        orientation.transpose ? type_of(38, 150, GetParam().format, centred) : stored.type();
    const TestImage upright = TestImage(type).fill([&](int c, int x, int y) {
      if (orientation.transpose) std::swap(x, y);
      return stored.at(c, orientation.flip_x ? stored.width(c) - 1 - x : x,
                       orientation.flip_y ? stored.height(c) - 1 - y : y);
    });
    for (const Flags& flags : {Flags{},
                               {"equalize", "blur"},
                               {"kernel code=return {c.u, c.v, p.r, p.a};"},
                               {"flip", "median", "vignette"}}) {
      EXPECT_LE(difference(
                    Runner(GetParam().backend, filters_of(flags), {stored.type(), type, orientation})(stored),
                    Runner(reference, filters_of(flags), {type, type})(upright)),
                flags.empty() ? 0 : 1)
          << "orientation " << turn << fmt::format(" {}", flags);
    }
  }
}

/// From far smaller to far larger, so that one output needs several chunks of a row, and one chunk serves
/// many.
TEST_P(Geometry, ResamplingAgreesWithTheBestCpuAtAnyRatio) {
  const ImageType type = type_of(1101, 90, GetParam().format);
  const Flags flags{"scale width=3 height=2",
                    "scale width=61 height=300",
                    "scale width=550 height=45",
                    "scale width=1500 height=7",
                    "scale width=9001 height=91",
                    "pixelate size=300",
                    "blur sigma=60"};
  for (const std::string& flag : flags) {
    for (const Rows rows : {Rows::aligned, Rows::unaligned}) {
      const TestImage input = noise(type, rows, 5);
      EXPECT_LE(difference(runner_for(GetParam().backend, {flag}, type)(input, rows),
                           runner_for(reference, {flag}, type)(input)),
                1)
          << flag;
    }
  }
}

/// The GPU stores chroma a pass early where the last pass would only copy it.
TEST_P(Geometry, ColourBeforeSharpeningAgreesWithTheBestCpu) {
  const ImageType type = type_of(131, 67, GetParam().format);
  for (const Flags& flags : {Flags{"curves red=0.5/0.6", "sharpen"},
                             {"adjust hue=25", "sharpen"},
                             {"denoise", "sharpen"},
                             {"adjust hue=25", "sharpen strength=0.5"}}) {
    Runner run = runner_for(GetParam().backend, flags, type);
    Runner best = runner_for(reference, flags, type);
    unsigned seed = 0;
    for (const Rows rows : {Rows::aligned, Rows::unaligned}) {
      const TestImage input = noise(type, rows, ++seed);
      EXPECT_LE(difference(run(input, rows), best(input)), 1) << fmt::format("{}", flags);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(On, Geometry,
                         testing::ValuesIn(cases(main_backend_names(), {"yuv420p", "p010", "rgb24"})),
                         name_of);

using WholeBlocks = OnFormat;

/// Here the last rows end with a block of threads, and the last columns in the middle of a warp.
TEST_P(WholeBlocks, EveryFilterAgreesWithTheBestCpu) {
  const TestImage input = noise(type_of(192, 128, GetParam().format), Rows::tight, 8);
  for_every_filter([&](const std::string& flag) {
    EXPECT_LE(difference(runner_for(GetParam().backend, {flag}, input.type())(input, Rows::tight),
                         runner_for(reference, {flag}, input.type())(input)),
              1)
        << flag;
  });
}

INSTANTIATE_TEST_SUITE_P(On, WholeBlocks, testing::ValuesIn(cases(main_backend_names(), {"yuv420p16"})),
                         name_of);

using Fusion = OnFormat;

/// The formats are deep, so that rounding between the single filters hides no fault.
TEST_P(Fusion, GivesWhatTheFiltersGiveOneByOne) {
  // Between single filters, values out of range would be clipped; these make none.
  const Flags neighbours{"invert",
                         "adjust contrast=0.9 gamma=1.1 hue=25",
                         "blur sigma=0.7",
                         "blur sigma=4",
                         "median",
                         "flip direction=both",
                         "vignette amount=0.1",
                         "crop width=60 height=40",
                         "scale width=120 height=50 method=bilinear",
                         "sharpen amount=0.2",
                         "invert strength=0.1"};
  const ImageType type = type_of(132, 68, GetParam().format, full_range);
  for_every_filter([&](const std::string& flag) {
    std::mt19937 random(&flag - every_filter().data());
    Flags flags{neighbours[random() % 7], flag, neighbours[random() % neighbours.size()],
                neighbours[random() % 7]};
    // One must come first; in the other's small tiles, one rounding before it moves a whole curve.
    if (flag.starts_with("deinterlace") || flag.starts_with("clahe")) flags.erase(flags.begin());
    if (flag.starts_with("crop")) flags[1] = "crop x=6 y=2";
    // Between single filters, a gray format drops the colour that one adds.
    if (type.format->model == ColourModel::gray && facts_after(filters_of({flag}), {132, 68}).adds_colour)
      return;
    TestImage stepwise = TestImage(type).fill_noise(6, 0.42, 0.58);
    const TestImage fused = runner_for(GetParam().backend, flags, type)(stepwise);
    for (const std::string& step : flags)
      stepwise = runner_for(GetParam().backend, {step}, stepwise.type())(stepwise);
    EXPECT_LE(difference(fused, stepwise), 257) << fmt::format("{}", flags);  // One code value of 8 bits.
  });
}

TEST_P(Fusion, TheLongestChainSplitsIntoPassesThatFit) {
  const ImageType type = type_of(37, 9, GetParam().format, full_range);
  Flags flags;
  for (int pair = 0; pair < 128; ++pair) flags.insert(flags.end(), {"invert", "adjust brightness=0.0001"});
  flags[1] =
      "adjust brightness=0.1";  // The others cancel out in pairs but for the second, which takes 0.0001.
  const TestImage input = TestImage(type).fill_noise(7, 0.35, 0.65);
  EXPECT_LE(difference(Runner(GetParam().backend, filters_of(flags), {type, type})(input),
                       Runner(reference, filters_of({"adjust brightness=-0.0999"}), {type, type})(input)),
            2);
}

INSTANTIATE_TEST_SUITE_P(On, Fusion,
                         testing::ValuesIn(cases(main_backend_names(),
                                                 {"yuv420p16", "yuva444p16", "gray16", "rgbaf32"})),
                         name_of);

class Nvrtc : public testing::TestWithParam<std::string> {};

TEST_P(Nvrtc, CompilesEveryPassForTheOldestCard) {
#ifdef FRAMEFUSE_WITH_CUDA
  const ImageType type = type_of(64, 48, GetParam());
  std::vector<Plan> plans{make_plan({}, {type, type_of(48, 64, "rgba"), {.transpose = true}})};
  // Loads and stores differ by layout, and these three reach them all; the rest differs by filter.
  for (const std::string& flag : std::ranges::count(varied_layouts, GetParam()) > 0
                                     ? every_filter()
                                     : Flags{"blur", "equalize", "median"}) {
    plans.push_back(make_plan(filters_of({flag}), request_for({flag}, type)));
  }
  std::vector<PassSource> sources;
  for (const Plan& plan : plans) std::ranges::transform(plan.passes, std::back_inserter(sources), write_pass);
  for (const std::string& code :
       map_in_parallel(sources, [](const PassSource& source) { return compile_pass(source, 75); })) {
    EXPECT_EQ(code.substr(1, 3), "ELF");
  }
#else
  GTEST_SKIP() << "this build has no CUDA";
#endif
}

INSTANTIATE_TEST_SUITE_P(For, Nvrtc, testing::ValuesIn(layouts), [](const auto& test) { return test.param; });

}  // namespace
}  // namespace framefuse::test
