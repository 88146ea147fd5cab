#include "framefuse/error.hpp"
#include "pipeline/cuda/nvjpeg.hpp"

namespace framefuse {

void load_nvjpeg() { throw Error("this build was made without nvJPEG"); }

std::unique_ptr<JpegDecoder> make_jpeg_decoder() { return load_nvjpeg(), nullptr; }

std::unique_ptr<JpegEncoder> make_jpeg_encoder(CUstream_st* /*stream*/) { return load_nvjpeg(), nullptr; }

}  // namespace framefuse
