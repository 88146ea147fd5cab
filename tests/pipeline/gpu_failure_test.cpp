// Real failures of the GPU: each must end as one error that names its cause.
#include <gmock/gmock.h>

#include "framefuse/framefuse.hpp"
#include "pipeline/chosen_backend.hpp"
#include "pipeline/ring.hpp"
#include "tests/support/backends.hpp"
#ifdef FRAMEFUSE_WITH_CUDA
#include "kernels/cuda/runtime.hpp"
#endif

namespace framefuse::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(GpuFailure, TooLittleMemoryIsAnErrorThatPasses) {
  FRAMEFUSE_SKIP_WITHOUT("cuda");
  const auto gpu = backend_named("cuda");
  EXPECT_THAT([&] { gpu->allocate(1ULL << 42, nullptr).reset(); },
              ThrowsMessage<Error>(HasSubstr("MiB of GPU memory: out of memory")));
  EXPECT_NE(gpu->allocate(1 << 20, nullptr), nullptr);
}

#ifdef FRAMEFUSE_WITH_CUDA
TEST(GpuFailure, MemoryThatCannotBePinnedIsAnError) {
  FRAMEFUSE_SKIP_WITHOUT("cuda");
  const ImageType type = type_of(64, 64, "gray");
  Ring ring;
  const io::Frame input = ring.make_frame(type);
  const io::Frame output = ring.make_frame(type);
  // A page can be pinned only once.
  cuda::check(cudaHostRegister(output.slot.get(), 64, cudaHostRegisterDefault), "pin");
  CompiledChain chain(backend_named("cuda"), {}, {type, type});
  EXPECT_THAT([&] { make_cuda_carrier(backend_named("cuda"), 0, 1)->start(0, chain, input, output, {}); },
              ThrowsMessage<Error>(HasSubstr("cannot pin 1 MiB more of host memory: ")));
  cuda::check(cudaHostUnregister(output.slot.get()), "unpin");
}
#endif

/// A fault spoils the process's CUDA context, so it gets a process of its own.
TEST(GpuFailureDeathTest, AFaultEndsAStreamWithItsCause) {
  FRAMEFUSE_SKIP_WITHOUT("cuda");
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run = [] {
    try {
      const ImageType type = image_type(64, 64, "rgba");
      Stream stream({.filters = {"kernel code=if (c.frame == 2) __trap(); return p;"},
                     .settings = {"pipeline.backend=cuda"}},
                    type, type);
      for (int frame = 0; frame < 9; ++frame) {
        stream.push(stream.acquire());
        stream.receive();
      }
    } catch (const Error& error) {
      std::fputs(error.what(), stderr);
    }
    std::_Exit(1);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(1), "the GPU faulted: ");
}

}  // namespace
}  // namespace framefuse::test
