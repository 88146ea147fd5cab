#include <gmock/gmock.h>

#include <latch>
#include <thread>

#include "framefuse/framefuse.hpp"
#include "tests/support/backends.hpp"
#ifdef FRAMEFUSE_WITH_CUDA
#include "kernels/cuda/runtime.hpp"
#endif

namespace framefuse::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Chains : public OnBackend {
 protected:
  const TestImage source_ = TestImage(type_of(200, 90, "bgr24"), Rows::aligned).fill_noise(1);
  const Config config_{.filters = {"equalize smoothing=0", "blur"}};
  [[nodiscard]] PlacedImage blank() const { return {GetParam(), TestImage(source_.type(), Rows::aligned)}; }
};

TEST_P(Chains, RunOnSeparateThreadsAtOnce) {
  const TestImage wanted = filtered(config_.filters, source_);
  std::array<std::jthread, 4> threads;
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      const PlacedImage input(GetParam(), source_);
      const PlacedImage output = blank();
      Chain chain(config_, input.view(), output.view());
      for (int frame = 0; frame < 10; ++frame) chain.apply(input.view(), output.view());
      EXPECT_EQ(difference(output.fetch(), wanted), 0);
    });
  }
}

TEST_P(Chains, FilterInPlaceAndBetweenRegionsOfOneImage) {
  const PlacedImage image(GetParam(), source_);
  const auto region = [&](int x) {
    const Plane& plane = image.view().planes[0];
    return wrap(static_cast<char*>(plane.data) + 3 * x, plane.pitch, 67, 90, "bgr24", image.view().memory);
  };
  Chain copy({}, region(0), region(67));
  EXPECT_THAT([&] { copy.apply(region(0), region(66)); }, ThrowsMessage<Error>(HasSubstr("overlap")));
  EXPECT_THAT([&] { copy.apply(region(0), region(0)); }, ThrowsMessage<Error>(HasSubstr("in place")));
  copy.apply(region(0), region(67));
  Chain({.filters = {"invert"}}, region(67), region(67)).apply(region(67), region(67));
  const TestImage wanted = TestImage(source_.type()).fill([&](int c, int x, int y) {
    return x / 67 == 1 ? 255 - source_.at(c, x - 67, y) : source_.at(c, x, y);
  });
  EXPECT_EQ(difference(image.fetch(), wanted), 0);
}

TEST_P(Chains, RefuseImagesThatCannotBeRight) {
  const PlacedImage input(GetParam(), source_);
  const PlacedImage output = blank();
  Chain chain(config_, input.view(), output.view());
  const auto expect_refusal = [&](const char* cause, const std::function<void(Image&)>& spoil) {
    Image image = input.view();
    spoil(image);
    EXPECT_THAT([&] { chain.apply(image, output.view()); }, ThrowsMessage<Error>(HasSubstr(cause)));
  };
  expect_refusal("pitch of 200 bytes, and its rows take 600",
                 [](Image& image) { image.planes[0].pitch = 200; });
  expect_refusal("is null", [](Image& image) { image.planes[0].data = nullptr; });
  expect_refusal("no pixel format", [](Image& image) { image.type.format = nullptr; });
  expect_refusal("this chain is for 200x90", [](Image& image) { image.type.height = 89; });
  expect_refusal("ordinary host memory",
                 [&](Image& image) { image = source_.view(), image.memory = Memory::device; });
  if (GetParam() == "cuda") {
    expect_refusal("it is on a GPU", [](Image& image) { image.memory = Memory::host; });
    expect_refusal("runs past its allocation", [](Image& image) { image.planes[0].pitch *= 2; });
    expect_refusal("both on one GPU", [&](Image& image) { image = source_.view(); });
  }
  EXPECT_EQ(difference(output.fetch(), blank().fetch()), 0);
  EXPECT_THAT([] { image_type(1, 1, "nv13"); }, ThrowsMessage<Error>(HasSubstr("Did you mean")));
}

FRAMEFUSE_RUN_ON(Chains, main_backend_names());

#ifdef FRAMEFUSE_WITH_CUDA
/// If `apply` waited for the stream, or ran on another, this would hang or read the input too early.
TEST(GpuChain, OnlyQueuesWorkOnTheCallersStream) {
  FRAMEFUSE_SKIP_WITHOUT("cuda");
  const ImageType type = type_of(64, 64, "gray", full_range);
  void* address = nullptr;
  cuda::check(cudaMallocHost(&address, 2 * 64 * 64), "pin");
  const std::unique_ptr<unsigned char, cudaError_t (*)(void*)> pixels(static_cast<unsigned char*>(address),
                                                                      cudaFreeHost);
  const Image input{type, {Plane{pixels.get(), 64}}, false, Memory::device};
  const Image output{type, {Plane{pixels.get() + 64 * 64, 64}}, false, Memory::device};
  Chain chain({.filters = {"equalize", "blur sigma=9", "invert"}}, input, output);

  const cuda::Stream stream = cuda::make_stream();
  std::latch gate(1);
  cuda::check(cudaLaunchHostFunc(
                  stream.get(), [](void* latch) { static_cast<std::latch*>(latch)->wait(); }, &gate),
              "block");
  chain.apply(input, output, stream.get());
  std::fill_n(pixels.get(), 64 * 64, 55);
  gate.count_down();
  cuda::check(cudaStreamSynchronize(stream.get()), "wait");
  EXPECT_EQ(std::count(pixels.get() + 64 * 64, pixels.get() + 2 * 64 * 64, 200), 64 * 64);
}
#endif

}  // namespace
}  // namespace framefuse::test
