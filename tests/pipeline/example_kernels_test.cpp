// What the examples do is checked end to end. This lets a machine with no GPU see that they compile for one.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "framefuse/wrap.hpp"
#include "kernels/plan/plan.hpp"
#include "pipeline/load_job.hpp"
#ifdef FRAMEFUSE_WITH_CUDA
#include "kernels/cuda/nvrtc.hpp"
#endif

namespace framefuse {
namespace {

TEST(ExampleKernels, CompileWithNvrtc) {
#ifdef FRAMEFUSE_WITH_CUDA
  const std::filesystem::path folder = FRAMEFUSE_EXAMPLE_KERNELS;
  if (!is_directory(folder)) GTEST_SKIP() << "this program was carried away from its sources";
  Config config;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder)) {
    if (file.extension() != ".cu") continue;
    const std::string logo =
        file.stem() == "watermark" ? fmt::format("logo='{}/logo.png'", folder.string()) : "";
    config.filters.push_back(fmt::format("kernel file='{}' {}", file.string(), logo));
  }
  ASSERT_GE(config.filters.size(), 7U);
  const ImageType type = image_type(64, 48, "yuv420p");
  const Plan plan = make_plan(load_job(config).filters, {type, type});
  for (const auto& pass : plan.passes) EXPECT_EQ(compile_pass(write_pass(pass), 75).substr(1, 3), "ELF");
#else
  GTEST_SKIP() << "this build has no CUDA";
#endif
}

}  // namespace
}  // namespace framefuse
