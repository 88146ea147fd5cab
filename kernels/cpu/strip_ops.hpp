#pragma once

#include <map>

#include "kernels/backend.hpp"
#include "kernels/cpu/kernel_library.hpp"
#include "kernels/cpu/routines.hpp"

namespace framefuse {

using KernelLibraries = std::map<const UserKernel*, std::shared_ptr<KernelLibrary>>;

/// A list of per-pixel operations as calls of vectorised loops.
class StripOps {
 public:
  /// `ops` and `libraries`, which has every kernel that they call, must outlive it.
  StripOps(const std::vector<Op>& ops, const Routines& routines, const KernelLibraries& libraries);

  /// Before each frame.
  void bind(const Bindings& bindings);

  /// `zeros` is a row of zeros and `spare` a row to waste, each as long as the strip.
  void apply(const Strip& strip, const float* zeros, float* spare) const;

 private:
  struct Call {
    const Op* op = nullptr;
    StripFunction function = nullptr;  ///< Null for a matrix.
    Arguments arguments;
    int channel = 0;
    std::vector<Picture> pictures;
    std::vector<Source::Samples> samples;
    std::vector<Source> sources;
    FrameInfo frame;
    bool mixes_colour = false;
    std::array<float, 12> colour_matrix{};
  };

  void apply_matrix(const Call& call, const Strip& strip, const float* zeros, float* spare) const;

  const Routines* routines_;
  std::vector<Call> calls_;
};

}  // namespace framefuse
