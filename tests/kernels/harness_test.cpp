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

/// Each filter with its defaults, unless it is listed here with settings that reach more of its code.
Flags every_filter() {
  const std::multimap<std::string, std::string> settings{
      {"adjust", "brightness=0.02 contrast=0.9 saturation=0.8 gamma=1.3 hue=25"},
      {"blur", "sigma=1.5"},
      {"blur", "sigma=7"},
      {"grayscale", "weights=auto"},
      {"grayscale", "weights=bt709"},
      {"kernel", "code=return {p.b, p.g * c.u, p.r, p.a};"},
      {"kernel", "code=return mix(c.at(-1, 2), c.sample(1 - c.u, c.v), 0.5);"},
  };
  Flags flags;
  for (const FilterType& type : filter_types()) {
    if (!settings.contains(type.name)) flags.push_back(type.name);
    for (auto [entry, end] = settings.equal_range(type.name); entry != end; ++entry) {
      flags.push_back(type.name + ' ' + entry->second);
    }
  }
  return flags;
}

/// One of each way to lay out samples. The other formats differ from these only in numbers.
const std::vector<std::string> layouts{"yuv420p", "yuv422p10", "yuv444p16", "yuva420p", "nv12",   "p010",
                                       "yuyv422", "uyvy422",   "gray",      "ya16",     "rgb24",  "bgra",
                                       "bgr48",   "rgba64",    "gbrp12",    "gbrpf32",  "rgbf32", "bgraf32"};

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
  for (const std::string& flag : every_filter()) {
    const std::vector<FilterSpec> filters = filters_of({flag});
    for (const Size size : {Size{1, 1}, {2, 7}, {32, 4}, {131, 67}, {530, 3}}) {
      const ImageType type = type_of(size.width, size.height, GetParam().format);
      const TestImage wanted =
          Runner(reference, filters, {type, type})(TestImage(type).fill_noise(1), Rows::tight);
      Runner run(GetParam().backend, filters, {type, type});
      for (const Rows rows : {Rows::tight, Rows::aligned, Rows::unaligned, Rows::bottom_up}) {
        ASSERT_LE(difference(run(TestImage(type, rows).fill_noise(1), rows), wanted), 1)
            << flag << " on " << to_string(type) << ", rows " << static_cast<int>(rows);
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(On, EveryFilter, testing::ValuesIn(cases(backend_names(), layouts)), name_of);

using Geometry = OnFormat;

TEST_P(Geometry, InPlaceGivesTheSameResult) {
  const ImageType type = type_of(700, 150, GetParam().format);
  const TestImage input = TestImage(type, Rows::aligned).fill_noise(2);
  for (const std::string& flag : every_filter()) {
    const auto run = [&](bool in_place) {
      return Runner(GetParam().backend, filters_of({flag}), {type, type, {}, in_place})(input);
    };
    EXPECT_LE(difference(run(true), run(false)), 1) << flag;
  }
}

TEST_P(Geometry, FieldsAreNeverMixed) {
  for (const std::string& flag : every_filter()) {
    for (const int height : {22, 24, 37}) {
      const ImageType type = type_of(40, height, GetParam().format);
      TestImage input = TestImage(type).fill_noise(3);
      input.interlaced = true;
      const TestImage result = Runner(GetParam().backend, filters_of({flag}), {type, type})(input);
      for (const int changed_field : {0, 1}) {
        TestImage other = input;
        other.fill([&](int c, int x, int y) { return input.at(c, x, y) / (y % 2 == changed_field ? 3 : 1); });
        const TestImage changed =
            Runner(GetParam().backend, filters_of({flag}), {type, type})(other, Rows::unaligned);
        int leaks = 0;
        result.for_each([&](int c, int x, int y) {
          leaks += y % 2 != changed_field && result.at(c, x, y) != changed.at(c, x, y);
        });
        EXPECT_EQ(leaks, 0) << flag << " at height " << height;
      }
    }
  }
}

TEST_P(Geometry, FiltersSeeATurnedPictureUpright) {
  for (int turn = 1; turn < 8; ++turn) {
    const Orientation orientation{(turn & 1) != 0, (turn & 2) != 0, (turn & 4) != 0};
    const TestImage stored = TestImage(type_of(150, 38, GetParam().format), Rows::aligned).fill_noise(4);
    const ImageType type = orientation.transpose ? type_of(38, 150, GetParam().format) : stored.type();
    const TestImage upright = TestImage(type).fill([&](int c, int x, int y) {
      if (orientation.transpose) std::swap(x, y);
      return stored.at(c, orientation.flip_x ? stored.width(c) - 1 - x : x,
                       orientation.flip_y ? stored.height(c) - 1 - y : y);
    });
    for (const Flags& flags : {Flags{}, {"equalize", "blur"}, {"kernel code=return {c.u, c.v, p.r, p.a};"}}) {
      EXPECT_LE(difference(
                    Runner(GetParam().backend, filters_of(flags), {stored.type(), type, orientation})(stored),
                    Runner(reference, filters_of(flags), {type, type})(upright)),
                flags.empty() ? 0 : 1)
          << "orientation " << turn << fmt::format(" {}", flags);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(On, Geometry,
                         testing::ValuesIn(cases(main_backend_names(), {"yuv420p", "p010", "rgb24"})),
                         name_of);

using Fusion = OnFormat;

/// The formats are deep, so that rounding between the single filters hides no fault.
TEST_P(Fusion, GivesWhatTheFiltersGiveOneByOne) {
  const ImageType type = type_of(131, 67, GetParam().format, full_range);
  Flags pool = every_filter();
  // Fused, a kernel hands colour on in full; one by one, it would be subsampled or dropped in between.
  if (type.format->chroma_shift_x != 0 || type.format->model == ColourModel::gray) {
    std::erase_if(pool, [](const std::string& flag) { return flag.starts_with("kernel"); });
  }
  std::mt19937 random(5);
  for (const int length : {2, 2, 3, 3, 4, 4, 5, 6}) {
    Flags flags(length);
    for (std::string& flag : flags) flag = pool[random() % pool.size()];
    TestImage stepwise = TestImage(type).fill_noise(6, 0.35, 0.65);
    const TestImage fused = Runner(GetParam().backend, filters_of(flags), {type, type})(stepwise);
    for (const std::string& flag : flags)
      stepwise = Runner(GetParam().backend, filters_of({flag}), {type, type})(stepwise);
    EXPECT_LE(difference(fused, stepwise), 257) << fmt::format("{}", flags);  // One code value of 8 bits.
  }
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
                         testing::ValuesIn(cases(main_backend_names(), {"yuv420p16", "yuv422p16",
                                                                        "yuva444p16", "gray16", "rgbaf32"})),
                         name_of);

class Nvrtc : public testing::TestWithParam<std::string> {};

TEST_P(Nvrtc, CompilesEveryPassForTheOldestCard) {
#ifdef FRAMEFUSE_WITH_CUDA
  const ImageType type = type_of(64, 48, GetParam());
  std::vector<Plan> plans{make_plan({}, {type, type_of(48, 64, "rgba"), {.transpose = true}})};
  for (const std::string& flag : every_filter()) plans.push_back(make_plan(filters_of({flag}), {type, type}));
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
