#pragma once

#include <gtest/gtest.h>

#include <filesystem>

#include "kernels/compiled_chain.hpp"
#include "tests/support/test_image.hpp"

namespace framefuse::test {

/// Filters as `-f` takes them.
using Flags = std::vector<std::string>;
/// Any picture that they name is a small one of noise.
std::vector<FilterSpec> filters_of(const Flags& flags);

/// "cuda", then each instruction set that this processor runs, the best first.
std::vector<std::string> backend_names();
/// "cuda" and the best instruction set.
std::vector<std::string> main_backend_names();

/// Null for "cuda" where there is no GPU, unless FRAMEFUSE_REQUIRE_GPU is set: then it throws.
std::shared_ptr<Backend> backend_named(const std::string& name);

#define FRAMEFUSE_SKIP_WITHOUT(name) \
  if (!::framefuse::test::backend_named(name)) GTEST_SKIP() << "there is no usable GPU"

/// Footage that shows `images` for a second each.
std::shared_ptr<Footage> footage_of(std::vector<TestImage> images);

/// `input` with the size that `filters` give it.
ImageType type_after(const std::vector<FilterSpec>& filters, const ImageType& input);

/// A TestImage, guards and all, where a back end can reach it.
class PlacedImage {
 public:
  PlacedImage(const std::string& backend, const TestImage& image);
  [[nodiscard]] const Image& view() const { return view_; }
  /// Waits for the GPU.
  [[nodiscard]] TestImage fetch() const;

 private:
  TestImage host_;
  std::array<std::shared_ptr<char>, 4> planes_;
  Image view_;
};

/// Runs frames through one chain on a named back end.
class Runner {
 public:
  Runner(const std::string& backend, std::vector<FilterSpec> filters, const PlanRequest& request);
  /// Fails the test where a guard byte changes.
  TestImage operator()(const TestImage& input, Rows rows = Rows::aligned);

 private:
  std::string backend_;
  CompiledChain chain_;
  std::int64_t frames_ = 0;
};

/// A test that runs on each of the back ends given as its parameter.
class OnBackend : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { FRAMEFUSE_SKIP_WITHOUT(GetParam()); }

  [[nodiscard]] static Runner runner(const Flags& flags, const ImageType& type) {
    return {GetParam(), filters_of(flags), {type, type}};
  }
  /// One frame, into `output` or else the same type.
  static TestImage filtered(const Flags& flags, const TestImage& input,
                            std::optional<ImageType> output = {}) {
    return Runner(GetParam(), filters_of(flags),
                  {input.type(), output.value_or(type_after(filters_of(flags), input.type()))})(input);
  }
};

#define FRAMEFUSE_RUN_ON(Suite, names) \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::ValuesIn(names), [](const auto& test) { return test.param; })

/// A folder that lasts as long as this object.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Returns the file's path.
  std::string write(const std::string& name, const std::string& text) const;

 private:
  std::filesystem::path path_;
};

}  // namespace framefuse::test
