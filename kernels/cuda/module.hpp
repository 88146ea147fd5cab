#pragma once

#include <cuda.h>

#include <string>

namespace framefuse::cuda {

/// This thread's context, or null. CUDA must have started.
CUcontext current_context();
void restore_context(CUcontext context) noexcept;

/// The blocks of a launch.
struct Grid {
  int columns = 0;
  int rows = 0;
  int tiles = 1;
  int threads = 0;
  int shared_bytes = 0;
};

/// A compiled pass, loaded on the current device. The driver is opened at run time for this, because the
/// runtime cannot load a cubin before CUDA 12.8.
class Module {
 public:
  explicit Module(const std::string& code);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  /// Its launches must have ended.
  ~Module();

  /// How many blocks of `threads`, with no dynamic shared memory, one multiprocessor holds at once.
  [[nodiscard]] int resident_blocks(int threads) const;

  void launch(const Grid& grid, void** parameters, CUstream stream) const;

 private:
  CUmodule module_ = nullptr;
  CUfunction function_ = nullptr;
  bool starts_early_ = false;  ///< The kernel itself waits for the one before it: see `await_earlier_work`.
};

}  // namespace framefuse::cuda
