#include "kernels/cuda/nvrtc.hpp"

#include <cuda.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nvrtc.h>

#include <algorithm>

#include "kernels/code_cache.hpp"
#include "kernels/cuda/shared_library.hpp"
#include "kernels/embedded.hpp"
#include "kernels/user/user_kernel.hpp"

namespace framefuse {
namespace {

struct Nvrtc {
  std::string name =
      CUDA_VERSION < 12000 ? "libnvrtc.so.11.2" : fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000);
  SharedLibrary library{"NVRTC, which is part of the CUDA Toolkit",
                        {FRAMEFUSE_CUDA_LIBRARY_DIR "/" + name, "/usr/local/cuda/lib64/" + name, name}};
  FRAMEFUSE_IMPORT(nvrtcCompileProgram);
  FRAMEFUSE_IMPORT(nvrtcCreateProgram);
  FRAMEFUSE_IMPORT(nvrtcDestroyProgram);
  FRAMEFUSE_IMPORT(nvrtcGetCUBIN);
  FRAMEFUSE_IMPORT(nvrtcGetCUBINSize);
  FRAMEFUSE_IMPORT(nvrtcGetErrorString);
  FRAMEFUSE_IMPORT(nvrtcGetNumSupportedArchs);
  FRAMEFUSE_IMPORT(nvrtcGetPTX);
  FRAMEFUSE_IMPORT(nvrtcGetPTXSize);
  FRAMEFUSE_IMPORT(nvrtcGetProgramLog);
  FRAMEFUSE_IMPORT(nvrtcGetProgramLogSize);
  FRAMEFUSE_IMPORT(nvrtcGetSupportedArchs);

  void check(nvrtcResult result) const {
    if (result != NVRTC_SUCCESS) throw Error(fmt::format("NVRTC failed: {}", nvrtcGetErrorString(result)));
  }

  [[nodiscard]] int newest_architecture_up_to(int wanted) const {
    int count = 0;
    check(nvrtcGetNumSupportedArchs(&count));
    std::vector<int> known(count);
    check(nvrtcGetSupportedArchs(known.data()));
    std::erase_if(known, [&](int architecture) { return architecture > wanted; });
    if (known.empty())
      throw Error(fmt::format("NVRTC cannot compile for compute capability {}", wanted / 10.0));
    return std::ranges::max(known);
  }

  template <class GetSize, class Get>
  std::string fetch(nvrtcProgram program, GetSize get_size, Get get) const {
    std::size_t size = 0;
    check(get_size(program, &size));
    std::string bytes(size, '\0');
    check(get(program, bytes.data()));
    return bytes;
  }
};

const Nvrtc& nvrtc() {
  static const Nvrtc instance;
  return instance;
}

// 940 is a missing return value.
constexpr std::array common_options{"--std=c++17", "--device-as-default-execution-space", "--diag-error=940"};

std::string compile(const PassSource& source, int architecture) {
  const Nvrtc& api = nvrtc();
  std::vector<const char*> paths;
  std::vector<const char*> texts;
  for (const EmbeddedFile& file : embedded_files()) {
    paths.push_back(file.path);
    texts.push_back(file.text);
  }
  nvrtcProgram program = nullptr;
  api.check(api.nvrtcCreateProgram(&program, source.text.c_str(), "generated", static_cast<int>(paths.size()),
                                   texts.data(), paths.data()));
  const std::unique_ptr<nvrtcProgram, decltype(api.nvrtcDestroyProgram)> release(&program,
                                                                                 api.nvrtcDestroyProgram);

  const int known = api.newest_architecture_up_to(architecture);
  const std::string target =
      fmt::format("--gpu-architecture={}_{}", known == architecture ? "sm" : "compute", known);
  std::vector<const char*> options(common_options.begin(), common_options.end());
  options.push_back(target.c_str());
  const nvrtcResult result =
      api.nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());
  if (result != NVRTC_SUCCESS) {
    const std::string log = api.fetch(program, api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog);
    blame_kernels(log, source.kernels);
    throw Error(fmt::format("NVRTC failed: {}: {:.2000}", api.nvrtcGetErrorString(result), log.c_str()));
  }
  return known == architecture ? api.fetch(program, api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN)
                               : api.fetch(program, api.nvrtcGetPTXSize, api.nvrtcGetPTX);
}

}  // namespace

void load_nvrtc() { nvrtc(); }

std::string compile_pass(const PassSource& source, int architecture) {
  return cached_code(fmt::format("NVRTC {} {} {}\n{}", CUDA_VERSION, architecture,
                                 fmt::join(common_options, " "), source.text),
                     [&] { return compile(source, architecture); });
}

}  // namespace framefuse
