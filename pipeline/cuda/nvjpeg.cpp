#include "pipeline/cuda/nvjpeg.hpp"

#include <fmt/format.h>
#include <nvjpeg.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "kernels/cuda/runtime.hpp"
#include "kernels/cuda/shared_library.hpp"
#include "pipeline/cuda/lender.hpp"
#include "pipeline/stopwatch.hpp"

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

/// Null where the card lacks what `backend` needs.
Owned<nvjpegHandle> make_handle(nvjpegBackend_t backend) {
  const Stopwatch stopwatch;
  nvjpegHandle_t handle = nullptr;
  const nvjpegStatus_t status =
      api().nvjpegCreateEx(backend, nullptr, nullptr, NVJPEG_FLAGS_DEFAULT, &handle);
  if (backend == NVJPEG_BACKEND_DEFAULT) check(status, "start");
  spdlog::debug("nvJPEG was made ready in {:.1f} ms", 1000 * stopwatch.seconds());
  return {status == NVJPEG_STATUS_SUCCESS ? handle : nullptr, api().nvjpegDestroy};
}

class Decoder {
 public:
  explicit Decoder(nvjpegHandle_t handle) : handle_(handle) {}

  // The hardware's cores work side by side only within one batch, so a caller that finds it free decodes for
  // all.
  bool decode(std::span<const std::uint8_t> file, const Image& to) {
    if (!fits(file, to.type)) return false;
    Request request{file, planes_of(to)};
    std::unique_lock lock(mutex_);
    waiting_.push_back(&request);
    free_.wait(lock, [&] { return request.done || !busy_; });
    if (!request.done) {
      const std::vector<Request*> batch = std::exchange(waiting_, {});
      busy_ = true;
      lock.unlock();
      serve(batch);
      lock.lock();
      busy_ = false;
      for (Request* served : batch) served->done = true;
      free_.notify_all();
    }
    if (request.error) std::rethrow_exception(request.error);
    return request.decoded;
  }

 private:
  struct Request {
    std::span<const std::uint8_t> file;
    nvjpegImage_t planes{};
    bool done = false;
    bool decoded = false;
    std::exception_ptr error{};
  };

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

  void serve(std::span<Request* const> batch) noexcept {
    try {
      const bool all_decoded = decode_together(batch);
      for (Request* const& request : batch)
        request->decoded = all_decoded || (batch.size() > 1 && decode_together({&request, 1}));
    } catch (...) {
      for (Request* request : batch) request->error = std::current_exception();
    }
  }

  bool decode_together(std::span<Request* const> batch) {
    std::vector<const unsigned char*> files(batch.size());
    std::vector<std::size_t> sizes(batch.size());
    std::vector<nvjpegImage_t> images(batch.size());
    for (std::size_t index = 0; index < batch.size(); ++index) {
      files[index] = batch[index]->file.data();
      sizes[index] = batch[index]->file.size();
      images[index] = batch[index]->planes;
    }
    check(api().nvjpegDecodeBatchedInitialize(handle_, state_.get(), static_cast<int>(batch.size()), 1,
                                              NVJPEG_OUTPUT_UNCHANGED),
          "start");
    const nvjpegStatus_t status = api().nvjpegDecodeBatched(handle_, state_.get(), files.data(), sizes.data(),
                                                            images.data(), stream_.get());
    waiter_.wait_for(stream_.get());
    return status == NVJPEG_STATUS_SUCCESS;
  }

  cuda::Stream stream_ = cuda::make_stream();
  cuda::Waiter waiter_;
  nvjpegHandle_t handle_;
  Owned<nvjpegJpegState> state_ = own(api().nvjpegJpegStateDestroy, [this](auto* made) {
    return api().nvjpegJpegStateCreate(handle_, made);
  });
  std::mutex mutex_;
  std::condition_variable free_;
  std::vector<Request*> waiting_;
  bool busy_ = false;
};

class Encoder {
 public:
  explicit Encoder(nvjpegHandle_t handle) : handle_(handle) {}

  std::vector<std::uint8_t> encode(const Image& from, std::span<const std::uint8_t> model,
                                   bool optimal_tables) {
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
    check(api().nvjpegEncodeYUV(handle_, state_.get(), parameters_.get(), &planes, subsampling,
                                from.type.width, from.type.height, stream_),
          action);
    waiter_.wait_for(stream_);
    std::size_t size = 0;
    check(api().nvjpegEncodeRetrieveBitstream(handle_, state_.get(), nullptr, &size, stream_), action);
    std::vector<std::uint8_t> file(size);
    check(api().nvjpegEncodeRetrieveBitstream(handle_, state_.get(), file.data(), &size, stream_), action);
    waiter_.wait_for(stream_);
    file.resize(size);
    return file;
  }

 private:
  static constexpr std::string_view action = "encode a picture";

  nvjpegHandle_t handle_;
  cuda::Stream own_stream_ = cuda::make_stream();
  cudaStream_t stream_ = own_stream_.get();
  cuda::Waiter waiter_;
  Owned<nvjpegJpegStream> tables_ = own(api().nvjpegJpegStreamDestroy, [this](auto* made) {
    return api().nvjpegJpegStreamCreate(handle_, made);
  });
  Owned<nvjpegEncoderParams> parameters_ = own(api().nvjpegEncoderParamsDestroy, [this](auto* made) {
    return api().nvjpegEncoderParamsCreate(handle_, made, stream_);
  });
  Owned<nvjpegEncoderState> state_ = own(api().nvjpegEncoderStateDestroy, [this](auto* made) {
    return api().nvjpegEncoderStateCreate(handle_, made, stream_);
  });
  std::vector<std::uint8_t> model_;  ///< Whose tables `parameters_` has.
};

class Library : public Nvjpeg {
 public:
  bool has_decoding_hardware() override {
    decoder();
    return with_hardware_ != nullptr;
  }

  bool decode(std::span<const std::uint8_t> file, const Image& to) override {
    return decoder().decode(file, to);
  }

  std::vector<std::uint8_t> encode(const Image& from, std::span<const std::uint8_t> model,
                                   bool optimal_tables) override {
    std::unique_lock lock(mutex_);
    nvjpegHandle_t handle = any_handle();
    lock.unlock();
    return encoders_.lend(nullptr, handle)->encode(from, model, optimal_tables);
  }

 private:
  nvjpegHandle_t any_handle() {
    if (with_hardware_) return with_hardware_.get();
    if (!plain_) plain_ = make_handle(NVJPEG_BACKEND_DEFAULT);
    return plain_.get();
  }

  Decoder& decoder() {
    const std::lock_guard lock(mutex_);
    if (!decoder_) {
      if (!with_hardware_) with_hardware_ = make_handle(NVJPEG_BACKEND_HARDWARE);
      decoder_ = std::make_unique<Decoder>(any_handle());
    }
    return *decoder_;
  }

  std::mutex mutex_;
  Owned<nvjpegHandle> plain_{nullptr, nullptr};
  Owned<nvjpegHandle> with_hardware_{nullptr, nullptr};
  std::unique_ptr<Decoder> decoder_;
  Lender<Encoder> encoders_;
};

}  // namespace

std::unique_ptr<Nvjpeg> load_nvjpeg() {
  api();
  return std::make_unique<Library>();
}

}  // namespace framefuse
