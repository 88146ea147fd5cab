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
    char* start = nullptr;
    std::size_t bytes = 0;
    int frames = 1;
    std::int64_t frame = 0;  ///< How many have been stored before this one.

    /// A history gives its oldest frame for any before that.
    [[nodiscard]] char* at(int age) const {
      return start + std::max<std::int64_t>(frame - age, 0) % frames * bytes;
    }
  };

  FrameInfo frame;
  std::array<View, 4> input;
  std::array<View, 4> output;
  std::vector<Place> storages;

  [[nodiscard]] View view(const Access& access, int channel) const;
  [[nodiscard]] std::array<View, 4> views(const Accesses& accesses) const;
  [[nodiscard]] Source::Samples samples(const SourceRef& source) const;
  /// Fills `pictures` with one for each of the call's.
  void bind(const KernelCall& call, Picture* pictures) const;

  template <class T>
  [[nodiscard]] T* storage(int index) const {
    return index < 0 ? nullptr : reinterpret_cast<T*>(storages[index].at(0));
  }
};

/// The part of `view` that `reframing` names, turned.
View reframed(View view, const Reframing& reframing);

/// A Source as far as it is the same for every frame.
Source source_of(const SourceRef& source);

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
  /// Whether its plans may have a `Sweep::second`.
  [[nodiscard]] virtual bool resamples_both_axes() const { return false; }
  /// A copy of `contents`, or zeros where that is null.
  [[nodiscard]] virtual std::shared_ptr<char> allocate(std::size_t bytes, const void* contents) = 0;
  /// Copies host memory, which is free again on return, in the order of `stream`.
  virtual void upload(char* to, std::span<const std::byte> from, CUstream_st* stream) = 0;
  /// `plan` must outlive the program. Throws ConfigError where a user's kernel does not compile.
  [[nodiscard]] virtual std::unique_ptr<Program> compile(const Plan& plan) = 0;
  /// Fills the cache of compiled code where a plan's shape, and not only its kernels, needs compiling.
  virtual void compile_ahead(const Plan& /*plan*/) {}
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

/// 0 where CUDA cannot start.
int count_gpus();

/// A line for each GPU, or one that says why there is none.
std::vector<std::string> describe_gpus();

}  // namespace framefuse
