// Checked, owning forms of the CUDA runtime's objects.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <string_view>

#include "framefuse/error.hpp"

struct CUctx_st;

namespace framefuse::cuda {

/// Throws Error: "cannot ACTION: cause", or for a fault of earlier GPU work, that fault.
void check(cudaError_t result, std::string_view action);

/// For a result that a destructor gets and cannot throw.
void log_failure(cudaError_t result, std::string_view action) noexcept;

/// Makes a device current on this thread, and on leaving, the context that was, if any: going back by
/// device would create a context on GPU 0.
class DeviceScope {
 public:
  explicit DeviceScope(int device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  CUctx_st* previous_;
};

/// For destructors: runs `work` with the device current, unless the device is gone, and all it held with it.
template <class Work>
void clean_up_on(int device, const Work& work) noexcept {
  try {
    const DeviceScope scope(device);
    work();
  } catch (const Error&) {
  }
}

struct Release {
  void operator()(cudaStream_t stream) const { log_failure(cudaStreamDestroy(stream), "destroy a stream"); }
  void operator()(cudaEvent_t event) const { log_failure(cudaEventDestroy(event), "destroy an event"); }
};
using Stream = std::unique_ptr<CUstream_st, Release>;
using Event = std::unique_ptr<CUevent_st, Release>;

/// One that does not wait for the default stream.
Stream make_stream();
Event make_event(unsigned flags = cudaEventDefault);

/// Waits for streams asleep, where cudaStreamSynchronize would spin on a core that the encoder needs.
class Waiter {
 public:
  void wait_for(cudaStream_t stream) const;

 private:
  Event reached_ = make_event(cudaEventDisableTiming | cudaEventBlockingSync);
};

double seconds_between(const Event& start, const Event& end);

}  // namespace framefuse::cuda
