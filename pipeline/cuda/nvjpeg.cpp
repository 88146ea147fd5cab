#include "pipeline/cuda/nvjpeg.hpp"

#include <fmt/format.h>
#include <nvjpeg.h>

#include <algorithm>

#include "kernels/cuda/shared_library.hpp"

namespace framefuse {
namespace {

struct Api {
  std::string name = fmt::format("libnvjpeg.so.{}", NVJPEG_VER_MAJOR);
  SharedLibrary library{"nvJPEG, which is part of the CUDA Toolkit",
                        {FRAMEFUSE_NVJPEG_LIBRARY_DIR "/" + name, "/usr/local/cuda/lib64/" + name, name}};
  FRAMEFUSE_IMPORT(nvjpegCreateEx);
  FRAMEFUSE_IMPORT(nvjpegDecodeBatched);
  FRAMEFUSE_IMPORT(nvjpegDecodeBatchedInitialize);
  FRAMEFUSE_IMPORT(nvjpegDestroy);
  FRAMEFUSE_IMPORT(nvjpegEncodeRetrieveBitstream);
  FRAMEFUSE_IMPORT(nvjpegEncodeYUV);
  FRAMEFUSE_IMPORT(nvjpegEncoderParamsCopyQuantizationTables);
  FRAMEFUSE_IMPORT(nvjpegEncoderParamsCreate);
  FRAMEFUSE_IMPORT(nvjpegEncoderParamsDestroy);
  FRAMEFUSE_IMPORT(nvjpegEncoderParamsSetOptimizedHuffman);
  FRAMEFUSE_IMPORT(nvjpegEncoderParamsSetSamplingFactors);
  FRAMEFUSE_IMPORT(nvjpegEncoderStateCreate);
  FRAMEFUSE_IMPORT(nvjpegEncoderStateDestroy);
  FRAMEFUSE_IMPORT(nvjpegGetImageInfo);
  FRAMEFUSE_IMPORT(nvjpegJpegStateCreate);
  FRAMEFUSE_IMPORT(nvjpegJpegStateDestroy);
  FRAMEFUSE_IMPORT(nvjpegJpegStreamCreate);
  FRAMEFUSE_IMPORT(nvjpegJpegStreamDestroy);
  FRAMEFUSE_IMPORT(nvjpegJpegStreamParse);
};

const Api& api() {
  static const Api loaded;
  return loaded;
}

void check(nvjpegStatus_t status, std::string_view action) {
  if (status == NVJPEG_STATUS_SUCCESS) return;
  throw Error(status == NVJPEG_STATUS_ALLOCATOR_FAILURE
                  ? fmt::format("nvJPEG has not enough memory to {}", action)
                  : fmt::format("nvJPEG cannot {}: its status is {}", action, static_cast<int>(status)));
}

template <class Object>
using Owned = std::unique_ptr<Object, nvjpegStatus_t (*)(Object*)>;

/// The object that `create` puts at the address that it is given.
template <class Object, class Create>
Owned<Object> own(nvjpegStatus_t (*destroy)(Object*), const Create& create) {
  Object* object = nullptr;
  check(create(&object), "start");
  return {object, destroy};
}

nvjpegImage_t planes_of(const Image& image) {
  nvjpegImage_t planes{};
  for (int plane = 0; plane < image.type.format->plane_count(); ++plane) {
    planes.channel[plane] = static_cast<unsigned char*>(image.planes.at(plane).data);
    planes.pitch[plane] = image.planes.at(plane).pitch;
  }
  return planes;
}

nvjpegChromaSubsampling_t subsampling_of(const PixelFormat& format) {
  if (format.model == ColourModel::gray) return NVJPEG_CSS_GRAY;
  if (format.chroma_shift_y != 0) return NVJPEG_CSS_420;
  return format.chroma_shift_x != 0 ? NVJPEG_CSS_422 : NVJPEG_CSS_444;
}

class Codec : public JpegCodec {
 public:
  Codec(nvjpegHandle_t handle, cudaStream_t stream) : handle_(handle), stream_(stream) {}

  bool decode(std::span<const std::uint8_t> file, const Image& to) override {
    if (!fits(file, to.type)) return false;
    if (!decoder_) {
      decoder_ = own(api().nvjpegJpegStateDestroy,
                     [&](auto* made) { return api().nvjpegJpegStateCreate(handle_, made); });
      begin_batches();
    }
    // Only the calls for batches reach the hardware decoders.
    const unsigned char* data = file.data();
    const std::size_t size = file.size();
    nvjpegImage_t planes = planes_of(to);
    const bool decoded = api().nvjpegDecodeBatched(handle_, decoder_.get(), &data, &size, &planes, stream_) ==
                         NVJPEG_STATUS_SUCCESS;
    if (!decoded) begin_batches();
    return decoded;
  }

  void start_encoding(const Image& from, std::span<const std::uint8_t> model, bool optimal_tables) override {
    if (!encoder_) {
      tables_ = own(api().nvjpegJpegStreamDestroy,
                    [&](auto* made) { return api().nvjpegJpegStreamCreate(handle_, made); });
      parameters_ = own(api().nvjpegEncoderParamsDestroy,
                        [&](auto* made) { return api().nvjpegEncoderParamsCreate(handle_, made, stream_); });
      encoder_ = own(api().nvjpegEncoderStateDestroy,
                     [&](auto* made) { return api().nvjpegEncoderStateCreate(handle_, made, stream_); });
    }
    if (!std::ranges::equal(model, model_)) {
      model_.clear();
      check(api().nvjpegJpegStreamParse(handle_, model.data(), model.size(), 0, 1, tables_.get()), action);
      check(api().nvjpegEncoderParamsCopyQuantizationTables(parameters_.get(), tables_.get(), stream_),
            action);
      model_.assign(model.begin(), model.end());
    }
    const nvjpegChromaSubsampling_t subsampling = subsampling_of(*from.type.format);
    check(api().nvjpegEncoderParamsSetSamplingFactors(parameters_.get(), subsampling, stream_), action);
    check(api().nvjpegEncoderParamsSetOptimizedHuffman(parameters_.get(), optimal_tables ? 1 : 0, stream_),
          action);
    const nvjpegImage_t planes = planes_of(from);
    check(api().nvjpegEncodeYUV(handle_, encoder_.get(), parameters_.get(), &planes, subsampling,
                                from.type.width, from.type.height, stream_),
          action);
  }

  std::vector<std::uint8_t> encoded() override {
    std::size_t size = 0;
    check(api().nvjpegEncodeRetrieveBitstream(handle_, encoder_.get(), nullptr, &size, stream_), action);
    std::vector<std::uint8_t> file(size);
    check(api().nvjpegEncodeRetrieveBitstream(handle_, encoder_.get(), file.data(), &size, stream_), action);
    file.resize(size);
    return file;
  }

 private:
  static constexpr std::string_view action = "encode a picture";

  [[nodiscard]] bool fits(std::span<const std::uint8_t> file, const ImageType& type) const {
    int components = 0;
    nvjpegChromaSubsampling_t subsampling{};
    std::array<int, NVJPEG_MAX_COMPONENT> widths{};
    std::array<int, NVJPEG_MAX_COMPONENT> heights{};
    return api().nvjpegGetImageInfo(handle_, file.data(), file.size(), &components, &subsampling,
                                    widths.data(), heights.data()) == NVJPEG_STATUS_SUCCESS &&
           subsampling == subsampling_of(*type.format) && widths[0] == type.width &&
           heights[0] == type.height;
  }

  /// Needed again after a failure.
  void begin_batches() {
    check(api().nvjpegDecodeBatchedInitialize(handle_, decoder_.get(), 1, 1, NVJPEG_OUTPUT_UNCHANGED),
          "start");
  }

  nvjpegHandle_t handle_;
  cudaStream_t stream_;
  Owned<nvjpegJpegState> decoder_{nullptr, nullptr};
  Owned<nvjpegJpegStream> tables_{nullptr, nullptr};
  Owned<nvjpegEncoderParams> parameters_{nullptr, nullptr};
  Owned<nvjpegEncoderState> encoder_{nullptr, nullptr};
  std::vector<std::uint8_t> model_;  ///< Whose tables `parameters_` has.
};

class Library : public JpegLibrary {
 public:
  std::unique_ptr<JpegCodec> make_codec(CUstream_st* stream) override {
    return std::make_unique<Codec>(handle_.get(), stream);
  }

 private:
  Owned<nvjpegHandle> handle_ = own(api().nvjpegDestroy, [](nvjpegHandle_t* made) {
    const auto create = [&](nvjpegBackend_t backend) {
      return api().nvjpegCreateEx(backend, nullptr, nullptr, NVJPEG_FLAGS_DEFAULT, made);
    };
    // Most cards have no JPEG hardware.
    return create(NVJPEG_BACKEND_HARDWARE) == NVJPEG_STATUS_SUCCESS ? NVJPEG_STATUS_SUCCESS
                                                                    : create(NVJPEG_BACKEND_DEFAULT);
  });
};

}  // namespace

std::unique_ptr<JpegLibrary> load_nvjpeg() { return std::make_unique<Library>(); }

}  // namespace framefuse
