#pragma once

#include "io/gpu.hpp"
#include "kernels/backend.hpp"

namespace framefuse {

/// The GPU of a CUDA `backend`, for codecs. It costs nothing until they use it. Null for a device without
/// memory pools.
std::shared_ptr<io::Gpu> make_cuda_gpu(std::shared_ptr<Backend> backend, int device);

}  // namespace framefuse
