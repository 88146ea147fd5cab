#pragma once

#include <cuda.h>

#include <string>

namespace framefuse::cuda {

/// This thread's context, or null. CUDA must have started.
CUcontext current_context();
void restore_context(CUcontext context) noexcept;

/// A compiled pass, loaded on the current device. The driver is opened at run time for this, because the
/// runtime cannot load a cubin before CUDA 12.8.
class Module {
 public:
  explicit Module(const std::string& code);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  /// Its launches must have ended.
  ~Module();

  void launch(int block_columns, int block_rows, int tiles, int shared_bytes, void* arguments,
              CUstream stream) const;

 private:
  CUmodule module_ = nullptr;
  CUfunction function_ = nullptr;
};

}  // namespace framefuse::cuda
