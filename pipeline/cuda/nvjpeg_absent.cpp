#include "framefuse/error.hpp"
#include "pipeline/cuda/nvjpeg.hpp"

namespace framefuse {

std::unique_ptr<Nvjpeg> load_nvjpeg() { throw Error("this build was made without nvJPEG"); }

}  // namespace framefuse
