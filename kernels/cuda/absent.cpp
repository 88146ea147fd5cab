// Takes the CUDA back end's place in a build without the Toolkit.
#include "framefuse/error.hpp"
#include "kernels/backend.hpp"

namespace framefuse {

constexpr const char* reason =
    "this build has no CUDA; install the Toolkit from https://developer.nvidia.com/cuda-downloads and build "
    "again";

std::shared_ptr<Backend> make_cuda_backend(int /*device*/) { throw Error(reason); }

std::optional<GpuAllocation> find_gpu_allocation(const void* /*address*/) { return std::nullopt; }

int count_gpus() { return 0; }

std::vector<std::string> describe_gpus() { return {std::string("none usable: ") + reason}; }

}  // namespace framefuse
