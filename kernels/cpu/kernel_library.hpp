#pragma once

#include <cstdint>
#include <memory>

#include "kernels/descriptor.hpp"
#include "kernels/portable/arguments.hpp"
#include "kernels/user/user_kernel.hpp"

namespace framefuse {

/// A user's kernel as machine code, compiled by the system's C++ compiler.
class KernelLibrary {
 public:
  /// `target` is Highway's number for an instruction set.
  KernelLibrary(const UserKernel& kernel, std::int64_t target);

  [[nodiscard]] StripFunction function() const { return function_; }

 private:
  /// In memory, so these are the bytes that were checked, and no folder need allow execution. The loader
  /// knows a library by its path, so the descriptor stays taken while the library is loaded.
  Descriptor file_;
  std::unique_ptr<void, int (*)(void*)> library_;
  StripFunction function_ = nullptr;
};

}  // namespace framefuse
