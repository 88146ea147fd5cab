#include "kernels/cuda/module.hpp"

#include <link.h>

#include <atomic>

#include "kernels/backend.hpp"
#include "kernels/cuda/runtime.hpp"
#include "kernels/cuda/shared_library.hpp"

namespace framefuse::cuda {
namespace {

struct Driver {
  SharedLibrary library{"the NVIDIA driver", {"libcuda.so.1"}};
  FRAMEFUSE_IMPORT(cuCtxGetCurrent);
  FRAMEFUSE_IMPORT(cuCtxSetCurrent);
  FRAMEFUSE_IMPORT(cuFuncGetAttribute);
  FRAMEFUSE_IMPORT(cuLaunchKernelEx);
  FRAMEFUSE_IMPORT(cuModuleGetFunction);
  FRAMEFUSE_IMPORT(cuModuleLoadData);
  FRAMEFUSE_IMPORT(cuModuleUnload);
  FRAMEFUSE_IMPORT(cuOccupancyMaxActiveBlocksPerMultiprocessor);
  FRAMEFUSE_IMPORT(cuPointerGetAttributes);
};

const Driver& driver() {
  static const Driver instance;
  return instance;
}

/// The driver and the runtime number their errors alike.
cudaError_t as_runtime_error(CUresult result) { return static_cast<cudaError_t>(result); }

/// Grows whenever the process loads a shared library.
unsigned long long libraries_added() {
  unsigned long long added = 0;
  ::dl_iterate_phdr(
      [](dl_phdr_info* first, std::size_t /*size*/, void* out) {
        *static_cast<unsigned long long*>(out) = first->dlpi_adds;
        return 1;
      },
      &added);
  return added;
}

bool driver_is_loaded() {
  static std::atomic<bool> loaded;
  static std::atomic<unsigned long long> last_asked_at;
  if (loaded) return true;
  // Asking for a library that is not loaded searches the disk, so that waits until another has been added.
  const unsigned long long added = libraries_added();
  if (last_asked_at != added && ::dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) != nullptr) loaded = true;
  last_asked_at = added;
  return loaded;
}

}  // namespace

CUcontext current_context() {
  CUcontext context = nullptr;
  check(as_runtime_error(driver().cuCtxGetCurrent(&context)), "use the GPU");
  return context;
}

void restore_context(CUcontext context) noexcept {
  log_failure(as_runtime_error(driver().cuCtxSetCurrent(context)), "return to the last GPU");
}

Module::Module(const std::string& code) {
  check(as_runtime_error(driver().cuModuleLoadData(&module_, code.c_str())), "load a compiled pass");
  int architecture = 0;
  CUresult found = driver().cuModuleGetFunction(&function_, module_, "pass");
  if (found == CUDA_SUCCESS)
    found = driver().cuFuncGetAttribute(&architecture, CU_FUNC_ATTRIBUTE_PTX_VERSION, function_);
  if (found != CUDA_SUCCESS) log_failure(as_runtime_error(driver().cuModuleUnload(module_)), "unload a pass");
  check(as_runtime_error(found), "load a compiled pass");
  starts_early_ = architecture >= 90;
}

Module::~Module() { log_failure(as_runtime_error(driver().cuModuleUnload(module_)), "unload a pass"); }

int Module::resident_blocks(int threads) const {
  int blocks = 0;
  check(
      as_runtime_error(driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function_, threads, 0)),
      "ask a pass's occupancy");
  return blocks;
}

void Module::launch(const Grid& grid, void** parameters, CUstream stream) const {
  CUlaunchAttribute early{};
  early.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  early.value.programmaticStreamSerializationAllowed = 1;
  CUlaunchConfig launch{};
  launch.gridDimX = grid.columns;
  launch.gridDimY = grid.rows;
  launch.gridDimZ = grid.tiles;
  launch.blockDimX = grid.threads;
  launch.blockDimY = launch.blockDimZ = 1;
  launch.sharedMemBytes = grid.shared_bytes;
  launch.hStream = stream;
  launch.attrs = &early;
  launch.numAttrs = starts_early_ ? 1 : 0;
  check(as_runtime_error(driver().cuLaunchKernelEx(&launch, function_, parameters, nullptr)),
        "launch a pass");
}

}  // namespace framefuse::cuda

std::optional<framefuse::GpuAllocation> framefuse::find_gpu_allocation(const void* address) {
  if (!cuda::driver_is_loaded()) return std::nullopt;
  unsigned type = 0;
  unsigned managed = 0;
  int device = 0;
  const char* begin = nullptr;
  std::size_t size = 0;
  std::array questions{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                       CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                       CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  std::array<void*, 5> answers{&type, &managed, &device, &begin, &size};
  // An unknown address succeeds, with every answer zero.
  const CUresult result = cuda::driver().cuPointerGetAttributes(
      questions.size(), questions.data(), answers.data(), reinterpret_cast<CUdeviceptr>(address));
  if (result == CUDA_ERROR_NOT_INITIALIZED) return std::nullopt;
  cuda::check(cuda::as_runtime_error(result), "look up an address");
  if (type == 0) return std::nullopt;
  return GpuAllocation{device, begin, begin + size, type == CU_MEMORYTYPE_HOST || managed != 0};
}
