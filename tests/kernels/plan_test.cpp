#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "framefuse/error.hpp"
#include "kernels/code_cache.hpp"
#include "tests/support/backends.hpp"
#ifdef FRAMEFUSE_WITH_CUDA
#include "kernels/cuda/early_chroma.hpp"
#include "kernels/cuda/pass_source.hpp"
#endif

namespace framefuse::test {
namespace {

Plan plan_of(const Flags& flags, const char* input = "yuv420p", const char* output = nullptr) {
  return make_plan(filters_of(flags),
                   {type_of(1920, 1080, input), type_of(1920, 1080, output != nullptr ? output : input)});
}

TEST(Plan, ChromaThatEndsUpGrayIsNeverRead) {
  EXPECT_EQ(to_string(plan_of({"equalize", "blur sigma=2", "grayscale"})),
            "pass 1\n"
            "  1920x1080: load input Y > unpack > equalize (histogram, 220 bins)\n"
            "pass 2\n"
            "  1920x1080: load input Y > unpack > equalize > blur (15x15 taps) > fill + grayscale + pack > "
            "store output Y\n"
            "  960x540: fill + grayscale + pack > store output UV\n");
}

TEST(Plan, LinearRgbWorkOnYuvNeverVisitsRgb) {
  const Plan plan = plan_of({"invert"});
  ASSERT_EQ(plan.passes.size(), 1);
  ASSERT_EQ(plan.passes[0].sweeps.size(), 2);
  for (const Sweep& sweep : plan.passes[0].sweeps) EXPECT_EQ(sweep.before.size(), 1);
}

TEST(Plan, WorkThatCancelsOutLeavesACopy) {
  EXPECT_EQ(
      to_string(plan_of({"invert", "invert"}, "nv12")),
      "pass 1\n  1920x1080: load input Y > store output Y\n  960x540: load input UV > store output UV\n");
}

TEST(Plan, KernelsThatReadOnlyTheirPixelFuse) {
  const std::string own = "kernel code=return p * 0.5;";
  EXPECT_EQ(plan_of({"adjust", own, own, "invert", own, own, own, "grayscale"}).passes.size(), 1);
  EXPECT_EQ(plan_of({own, "blur", own}, "rgba").passes.size(), 1);
  EXPECT_EQ(plan_of({own, "kernel code=return c.at(1, 0);", own}).passes.size(), 2);
}

TEST(Plan, BothAxesAreResampledInOneSweepOnRequest) {
  PlanRequest request{type_of(1920, 1080, "gray"), type_of(960, 540, "gray")};
  request.resamples_both_axes = true;
  EXPECT_EQ(to_string(make_plan(filters_of({"scale width=960"}), request)),
            "pass 1\n  960x540: load input Y > unpack > scale (vertical, 12 taps; horizontal, 12 taps) > "
            "fill + pack > "
            "store output Y\n");
}

TEST(Plan, ScratchMemoryDoesNotGrowWithTheChain) {
  EXPECT_EQ(plan_of(Flags(200, "blur")).storages.size(), 2);
}

TEST(Plan, SizesOutsideTheLimitsAreRefused) {
  for (const int width : {0, -1, max_image_side + 1}) {
    const ImageType type = type_of(width, 4, "gray");
    EXPECT_THAT(
        [&] {
          make_plan({}, {type, type});
        },
        testing::ThrowsMessage<Error>(testing::HasSubstr("outside the limits")));
  }
}

#ifdef FRAMEFUSE_WITH_CUDA
TEST(Plan, TheGpuStoresChromaEarlyOnlyWhereTheLastPassCopiesIt) {
  const auto is_early = [](const Flags& flags) {
    return with_early_chroma(plan_of(flags)).back().sweeps.size() == 1;
  };
  EXPECT_TRUE(is_early({"curves red=0.5/0.6", "sharpen"}));
  EXPECT_TRUE(is_early({"adjust", "sharpen"}));
  EXPECT_FALSE(is_early({"adjust", "sharpen", "vignette"}));
  EXPECT_FALSE(is_early({"denoise", "sharpen"}));
  EXPECT_FALSE(is_early({"sharpen"}));
}

/// Notes the CUDA source that it is asked to compile ahead.
struct SourceCollector : Backend {
  std::set<std::string> texts;

  [[nodiscard]] std::string description() const override { return {}; }
  std::shared_ptr<char> allocate(std::size_t /*bytes*/, const void* /*contents*/) override { return nullptr; }
  void upload(char* /*to*/, std::span<const std::byte> /*from*/, CUstream_st* /*stream*/) override {}
  std::unique_ptr<Program> compile(const Plan& /*plan*/) override { return nullptr; }
  void compile_ahead(const Plan& plan) override {
    for (const Pass& pass : with_early_chroma(plan)) texts.insert(write_pass(pass).text);
  }
};

TEST(Plan, NoValueNeedsSourceThatWasNotCompiledAhead) {
  const ImageType type = type_of(64, 48, "yuv420p");
  std::mt19937 random(1);
  for (const char* flag :
       {"adjust", "bilateral", "blur", "box_blur", "chroma_key", "clahe", "deband", "denoise", "equalize",
        "flip", "grayscale", "median", "pixelate", "sharpen", "threshold", "vignette", "white_balance"}) {
    const std::vector<FilterSpec> filters = filters_of({"adjust", flag, "kernel code=return p;"});
    const auto ahead = std::make_shared<SourceCollector>();
    CompiledChain(ahead, filters, {type, type}).compile_alternatives(false, {});
    for (const Parameter& key : filters[1].parameters) {
      for (int round = 0; round < 12 && std::holds_alternative<double>(key.initial); ++round) {
        const double value = key.minimum + (key.maximum - key.minimum) * std::pow(random() / 4294967296.0, 3);
        std::vector<FilterSpec> changed = filters;
        changed[1].values[key.name] = key.kind == Parameter::Kind::integer ? std::round(value) : value;
        for (const Pass& pass : with_early_chroma(make_plan(changed, {type, type}))) {
          ASSERT_TRUE(ahead->texts.contains(write_pass(pass).text))
              << flag << ' ' << key.name << '=' << value;
        }
      }
    }
  }
}
#endif

using Reload = OnBackend;

TEST_P(Reload, NoValueCompilesAnythingOnceAlternativesAre) {
  const ScratchFolder folder;
  const std::string kernel =
      "kernel file=" +
      folder.write("k.cu", "PARAM(gain, 1, 0, 2) Pixel apply(Pixel p, Context c) { return p * c.gain; }");
  const ImageType type = type_of(64, 48, "yuv420p");
  const auto chain_of = [&](const Flags& flags) {
    auto chain = std::make_unique<CompiledChain>(backend_named(GetParam()), filters_of(flags),
                                                 PlanRequest{type, type});
    chain->prepare(false);
    return chain;
  };
  chain_of({"equalize", "adjust", "blur", kernel})->compile_alternatives(false, {});
  const std::int64_t before = compilation_count();
  for (const char* sigma : {"0.1", "0.7", "4", "6", "39", "80", "500"}) {
    chain_of({"equalize strength=0 smoothing=0", "adjust gamma=2 hue=90 contrast=0",
              std::string("blur sigma=") + sigma, kernel + " gain=0"});
  }
  EXPECT_EQ(compilation_count(), before);
}

TEST_P(Reload, ASuccessorKeepsWhatFiltersRemember) {
  const ImageType type = type_of(8, 8, "rgb24");
  const auto trail = [](const char* keep) {
    return filters_of({std::string("kernel code=return max(p, c.previous() * ") + keep + ");"});
  };
  const PlacedImage white(GetParam(), TestImage(type).fill([](int, int, int) { return 200; }));
  const PlacedImage black(GetParam(), TestImage(type).fill([](int, int, int) { return 0; }));
  const PlacedImage result(GetParam(), TestImage(type));
  auto first =
      std::make_unique<CompiledChain>(backend_named(GetParam()), trail("0.9"), PlanRequest{type, type});
  first->run(white.view(), result.view(), {});
  CompiledChain second(backend_named(GetParam()), trail("0.5"), {type, type}, first.get());
  second.prepare(false);
  first.reset();
  second.run(black.view(), result.view(), {});
  EXPECT_EQ(result.fetch().at(0, 3, 3), 100);
}

FRAMEFUSE_RUN_ON(Reload, main_backend_names());

}  // namespace
}  // namespace framefuse::test
