#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/plan/plan.hpp"

struct CUstream_st;

namespace framefuse {

/// Where a plan's accesses and storages lie for one frame.
struct Bindings {
  struct Place {
    char* now = nullptr;
    char* last_frame = nullptr;  ///< Of a history, from its second frame on.
  };

  FrameInfo frame;
  std::array<View, 4> input;
  std::array<View, 4> output;
  std::vector<Place> storages;

  [[nodiscard]] std::array<View, 4> views(const Accesses& accesses) const;
  /// Fills `pictures` with one for each of the call's.
  void bind(const KernelCall& call, Picture* pictures) const;

  template <class T>
  [[nodiscard]] T* storage(int index) const {
    return index < 0 ? nullptr : reinterpret_cast<T*>(storages[index].now);
  }
};

/// A plan made ready to run. Used by one thread at a time.
class Program {
 public:
  virtual ~Program() = default;
  /// The CPU returns when it is done. CUDA only queues the work on `stream`.
  virtual void run(const Bindings& bindings, CUstream_st* stream) = 0;
};

/// Safe to share between threads. It must outlive its programs and its memory.
class Backend {
 public:
  virtual ~Backend() = default;
  /// Such as "NVIDIA H100" or "AVX2, 8 threads".
  [[nodiscard]] virtual std::string description() const = 0;
  /// A copy of `contents`, or zeros where that is null.
  [[nodiscard]] virtual std::shared_ptr<char> allocate(std::size_t bytes, const void* contents) = 0;
  /// `plan` must outlive the program. Throws ConfigError where a user's kernel does not compile.
  [[nodiscard]] virtual std::unique_ptr<Program> compile(const Plan& plan) = 0;
};

/// With 0 threads, one for each core that the process may use.
std::shared_ptr<Backend> make_cpu_backend(int threads);

/// Throws Error with the reason where the device cannot be used.
std::shared_ptr<Backend> make_cuda_backend(int device);

/// What the NVIDIA driver knows of an address.
struct GpuAllocation {
  int device = 0;
  const char* begin = nullptr;
  const char* end = nullptr;
  bool host_can_read = false;  ///< Pinned or managed.
};

/// Nothing for ordinary host memory. Does not start CUDA: in a process that has not, all memory is such.
std::optional<GpuAllocation> find_gpu_allocation(const void* address);

/// A line for each GPU, or one that says why there is none.
std::vector<std::string> describe_gpus();

}  // namespace framefuse
