#include "tests/support/backends.hpp"

#include <hwy/targets.h>

#include <fstream>
#include <map>

#include "config/job_settings.hpp"
#include "framefuse/error.hpp"
#include "kernels/cpu/routines.hpp"
#include "kernels/footage.hpp"
#ifdef FRAMEFUSE_WITH_CUDA
#include "kernels/cuda/runtime.hpp"
#endif

namespace framefuse::test {
namespace {

/// Calls `use` while each instruction set in turn is the best that Highway admits to.
void for_each_instruction_set(const std::function<void(const Routines&)>& use) {
  for (std::int64_t targets = hwy::SupportedTargets(); targets != 0; targets &= targets - 1) {
    hwy::SetSupportedTargetsForTest(targets);
    use(best_routines());
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace

std::vector<FilterSpec> filters_of(const Flags& flags) {
  std::vector<FilterSpec> filters = load_settings({.filters = flags}).filters;
  for (FilterSpec& filter : filters) {
    for (const Parameter& key : filter.parameters) {
      if (key.kind != Parameter::Kind::image || filter.text(key.name).empty()) continue;
      filter.images[key.name] = footage_of({TestImage(type_of(45, 23, "rgba")).fill_noise(9, 0.3)});
    }
  }
  return filters;
}

std::vector<std::string> backend_names() {
  std::vector<std::string> names{"cuda"};
  for_each_instruction_set([&](const Routines& routines) {
    if (names.back() != routines.name) names.emplace_back(routines.name);
  });
  return names;
}

std::vector<std::string> main_backend_names() { return {"cuda", best_routines().name}; }

std::shared_ptr<Backend> backend_named(const std::string& name) {
  static std::map<std::string, std::shared_ptr<Backend>> backends;
  if (backends.contains(name)) return backends.at(name);
  if (name == "cuda") {
    try {
      return backends[name] = make_cuda_backend(0);
    } catch (const Error&) {
      if (std::getenv("FRAMEFUSE_REQUIRE_GPU") != nullptr) throw;
      return backends[name] = nullptr;
    }
  }
  for_each_instruction_set([&](const Routines& routines) {
    if (name == routines.name && !backends.contains(name)) backends[name] = make_cpu_backend(3);
  });
  return backends.at(name);
}

std::shared_ptr<Footage> footage_of(std::vector<TestImage> images) {
  class Slides : public Footage {
   public:
    explicit Slides(std::vector<TestImage> slides) : slides_(std::move(slides)) {}
    [[nodiscard]] ImageType type() const override { return slides_.front().type(); }
    [[nodiscard]] Orientation orientation() const override { return {}; }
    [[nodiscard]] bool is_still() const override { return slides_.size() == 1; }
    Shot at(double time) override {
      const auto index = std::min<std::int64_t>(static_cast<std::int64_t>(time), std::ssize(slides_) - 1);
      return {slides_[index].view(), std::as_bytes(std::span(slides_[index].bytes[0])), index};
    }

   private:
    std::vector<TestImage> slides_;
  };
  if (images.front().type().format->plane_count() != 1)
    throw std::invalid_argument("footage must be one plane");
  return std::make_shared<Slides>(std::move(images));
}

ImageType type_after(const std::vector<FilterSpec>& filters, const ImageType& input) {
  const PictureFacts facts = facts_after(filters, {input.width, input.height});
  return {facts.width, facts.height, input.format, input.colour};
}

PlacedImage::PlacedImage(const std::string& backend, const TestImage& image) : host_(image) {
  std::array<char*, 4> starts{};
  for (int plane = 0; backend == "cuda" && plane < image.type().format->plane_count(); ++plane) {
    planes_[plane] = backend_named(backend)->allocate(image.bytes[plane].size(), image.bytes[plane].data());
    starts[plane] = planes_[plane].get();
  }
  view_ = host_.view(starts);
}

TestImage PlacedImage::fetch() const {
  TestImage image = host_;
#ifdef FRAMEFUSE_WITH_CUDA
  for (int plane = 0; plane < 4 && planes_[plane]; ++plane) {
    cuda::check(cudaMemcpy(image.bytes[plane].data(), planes_[plane].get(), image.bytes[plane].size(),
                           cudaMemcpyDeviceToHost),
                "fetch a result");
  }
#endif
  return image;
}

Runner::Runner(const std::string& backend, std::vector<FilterSpec> filters, const PlanRequest& request)
    : backend_(backend), chain_(backend_named(backend), std::move(filters), request) {}

TestImage Runner::operator()(const TestImage& input, Rows rows) {
  const PlacedImage from(backend_, input);
  const PlacedImage to(backend_, TestImage(chain_.request().output, rows));
  const PlacedImage& target = chain_.request().in_place ? from : to;
  chain_.run(from.view(), target.view(), {frames_, static_cast<double>(frames_) / 4});
  ++frames_;
  TestImage result = target.fetch();
  EXPECT_TRUE(result.guards_are_intact());
  return result;
}

ScratchFolder::ScratchFolder() {
  std::string name = testing::TempDir() + "framefuse-test-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ScratchFolder::write(const std::string& name, const std::string& text) const {
  std::ofstream(path_ / name) << text;
  return path_ / name;
}

}  // namespace framefuse::test
