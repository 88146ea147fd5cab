#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "framefuse/job.hpp"
#include "io/frame.hpp"
#include "kernels/compiled_chain.hpp"

namespace framefuse {

/// Takes frames in the ring, or on its own GPU, to a back end and back, on a number of lanes that each hold
/// one frame. One thread starts lanes while another waits for them; a lane is waited for before it starts
/// again.
class Carrier {
 public:
  /// Waits until the back end has let go of every frame.
  virtual ~Carrier() = default;

  /// Both frames must be kept until `wait` returns or the carrier is destroyed.
  virtual void start(int lane, CompiledChain& chain, const io::Frame& input, const io::Frame& output,
                     FrameStamp stamp) = 0;
  virtual void wait(int lane) = 0;
  /// Whether `wait` would return at once.
  [[nodiscard]] virtual bool is_done(int /*lane*/) const { return true; }

  /// While no lane is started or waited for.
  [[nodiscard]] virtual std::vector<StageTime> stage_times() const = 0;
};

std::unique_ptr<Carrier> make_cpu_carrier();

/// When a frame's upload, kernels and download began and ended, in seconds on the GPU's clock.
using GpuTimeline = std::array<std::array<double, 2>, 3>;

/// A CUDA carrier's streams, events and GPU memory. Making and freeing them holds up every job of the
/// process, so one carrier after another may use them.
struct CudaGear;
std::shared_ptr<CudaGear> make_cuda_gear(int device);
void empty_cuda_gear(CudaGear& gear, int device);

/// `observer`, if any, gets every frame's timeline from `wait`. Without `gear`, the carrier makes its own.
std::unique_ptr<Carrier> make_cuda_carrier(std::shared_ptr<Backend> backend, int device, int lanes,
                                           std::function<void(const GpuTimeline&)> observer = {},
                                           std::shared_ptr<CudaGear> gear = {});

}  // namespace framefuse
