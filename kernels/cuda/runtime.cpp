#include "kernels/cuda/runtime.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "framefuse/error.hpp"
#include "kernels/cuda/module.hpp"

namespace framefuse::cuda {

void check(cudaError_t result, std::string_view action) {
  if (result == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());  // The error is reported here, so it must not linger.
  const bool fault = result == cudaErrorIllegalAddress || result == cudaErrorLaunchTimeout ||
                     (result >= cudaErrorHardwareStackError && result <= cudaErrorLaunchFailure);
  if (fault) throw Error(fmt::format("the GPU faulted: {}", cudaGetErrorString(result)));
  throw Error(fmt::format("cannot {}: {}", action, cudaGetErrorString(result)));
}

void log_failure(cudaError_t result, std::string_view action) noexcept {
  if (result != cudaSuccess && result != cudaErrorCudartUnloading) {
    spdlog::debug("cannot {}: {}", action, cudaGetErrorString(result));
  }
}

DeviceScope::DeviceScope(int device) : previous_(current_context()) {
  check(cudaSetDevice(device), "use the GPU");
  if (CUDART_VERSION < 12000) check(cudaFree(nullptr), "use the GPU");  // Only then is its context current.
}

DeviceScope::~DeviceScope() {
  if (previous_ != nullptr) restore_context(previous_);
}

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a CUDA stream");
  return Stream(stream);
}

Event make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "create a CUDA event");
  return Event(event);
}

void Waiter::wait_for(cudaStream_t stream) const {
  check(cudaEventRecord(reached_.get(), stream), "queue work on the GPU");
  check(cudaEventSynchronize(reached_.get()), "wait for the GPU");
}

double seconds_between(const Event& start, const Event& end) {
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start.get(), end.get()), "time the GPU");
  return milliseconds / 1000.0;
}

}  // namespace framefuse::cuda
