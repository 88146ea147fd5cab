#include "pipeline/cuda/cuda_gpu.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <mutex>

#include "framefuse/error.hpp"
#include "kernels/compiled_chain.hpp"
#include "kernels/cuda/module.hpp"
#include "kernels/cuda/runtime.hpp"
#include "pipeline/cuda/lender.hpp"
#include "pipeline/cuda/nvjpeg.hpp"

namespace framefuse {
namespace {

/// Slots on a device. Each is free again at once, so work on it must have ended.
class DevicePool : public std::enable_shared_from_this<DevicePool> {
 public:
  /// With `device` current.
  explicit DevicePool(int device) : device_(device) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, device};
    cudaMemPool_t pool = nullptr;
    cuda::check(cudaMemPoolCreate(&pool, &properties), "create a pool of GPU memory");
    pool_.reset(pool,
                [](cudaMemPool_t ended) { cuda::log_failure(cudaMemPoolDestroy(ended), "free GPU memory"); });
    std::uint64_t kept_bytes = std::numeric_limits<std::uint64_t>::max();
    cuda::check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes),
                "create a pool of GPU memory");
  }

  std::shared_ptr<std::byte> acquire(std::size_t bytes) {
    void* address = nullptr;
    cuda::check(cudaMallocFromPoolAsync(&address, bytes, pool_.get(), stream_.get()),
                fmt::format("get {} MiB of GPU memory", (bytes >> 20) + 1));
    std::shared_ptr<std::byte> slot(static_cast<std::byte*>(address),
                                    [pool = shared_from_this()](std::byte* start) { pool->release(start); });
    // A decoder may leave part of a damaged picture unwritten, which must not show another file.
    cuda::check(cudaMemsetAsync(address, 0, bytes, stream_.get()), "clear GPU memory");
    cuda::check(cudaStreamSynchronize(stream_.get()), "get GPU memory");
    return slot;
  }

 private:
  void release(void* start) noexcept {
    cuda::clean_up_on(device_,
                      [&] { cuda::log_failure(cudaFreeAsync(start, stream_.get()), "free GPU memory"); });
  }

  int device_;
  cuda::Stream stream_ = cuda::make_stream();
  std::shared_ptr<CUmemPoolHandle_st> pool_;
};

class CudaGpu : public io::Gpu, public std::enable_shared_from_this<CudaGpu> {
 public:
  CudaGpu(std::shared_ptr<Backend> backend, int device) : backend_(std::move(backend)), device_(device) {}
  CudaGpu(const CudaGpu&) = delete;
  CudaGpu& operator=(const CudaGpu&) = delete;

  ~CudaGpu() override {
    cuda::clean_up_on(device_, [this] { nvjpeg_.reset(); });
  }

  std::shared_ptr<std::byte> acquire(std::size_t bytes) override {
    const cuda::DeviceScope scope(device_);
    std::unique_lock lock(mutex_);
    if (!pool_) pool_ = std::make_shared<DevicePool>(device_);
    lock.unlock();
    return pool_->acquire(bytes);
  }

  std::shared_ptr<io::GpuLane> take_lane() override {
    const cuda::DeviceScope scope(device_);
    return lanes_.lend(shared_from_this(), *this);
  }

  [[nodiscard]] std::size_t spare_bytes() const override {
    const cuda::DeviceScope scope(device_);
    std::size_t free = 0;
    std::size_t total = 0;
    cuda::check(cudaMemGetInfo(&free, &total), "ask the GPU's free memory");
    return std::min(free / 2, std::size_t{16} << 30);
  }

  std::string jpeg_obstacle() override {
    try {
      nvjpeg();
      return {};
    } catch (const Error& error) {
      return error.what();
    }
  }

  bool has_jpeg_hardware() override {
    const cuda::DeviceScope scope(device_);
    return nvjpeg().has_decoding_hardware();
  }

  bool decode_jpeg(std::span<const std::uint8_t> file, const Image& to) override {
    const cuda::DeviceScope scope(device_);
    return nvjpeg().decode(file, to);
  }

  std::vector<std::uint8_t> encode_jpeg(const Image& from, std::span<const std::uint8_t> model,
                                        bool optimal_tables) override {
    const cuda::DeviceScope scope(device_);
    return nvjpeg().encode(from, model, optimal_tables);
  }

 private:
  class Lane : public io::GpuLane {
   public:
    explicit Lane(CudaGpu& gpu) : gpu_(gpu) {}

    [[nodiscard]] CUctx_st* context() const override { return context_; }
    [[nodiscard]] CUstream_st* stream() const override { return stream_.get(); }

    void copy(const Image& from, const Image& to) override {
      const cuda::DeviceScope scope(gpu_.device_);
      const PixelFormat& format = *from.type.format;
      if (&format != to.type.format) {
        converter_for(from.type, to.type).run(from, to, {}, stream());
      } else {
        for (int plane = 0; plane < format.plane_count(); ++plane) {
          const Plane& source = from.planes.at(plane);
          const Plane& target = to.planes.at(plane);
          cuda::check(cudaMemcpy2DAsync(target.data, target.pitch, source.data, source.pitch,
                                        format.row_bytes(plane, from.type.width),
                                        format.rows(plane, from.type.height), cudaMemcpyDefault, stream()),
                      "copy a picture");
        }
      }
      waiter_.wait_for(stream());
    }

   private:
    CompiledChain& converter_for(const ImageType& from, const ImageType& to) {
      if (!converter_ || converter_->request().input != from || converter_->request().output != to) {
        const std::lock_guard lock(gpu_.compiling_);  // The other lanes then find it in the cache.
        converter_.emplace(gpu_.backend_, std::vector<FilterSpec>(), PlanRequest{from, to}).prepare(false);
      }
      return converter_.value();
    }

    CudaGpu& gpu_;
    CUctx_st* context_ = cuda::current_context();
    cuda::Stream stream_ = cuda::make_stream();
    cuda::Waiter waiter_;
    std::optional<CompiledChain> converter_;
  };

  Nvjpeg& nvjpeg() {
    const std::lock_guard lock(mutex_);
    if (!nvjpeg_) nvjpeg_ = load_nvjpeg();
    return *nvjpeg_;
  }

  std::shared_ptr<Backend> backend_;
  int device_;
  std::mutex mutex_;
  std::mutex compiling_;
  std::shared_ptr<DevicePool> pool_;
  std::unique_ptr<Nvjpeg> nvjpeg_;
  Lender<Lane> lanes_;
};

}  // namespace

std::shared_ptr<io::Gpu> make_cuda_gpu(std::shared_ptr<Backend> backend, int device) {
  int has_pools = 0;
  cuda::check(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, device),
              "ask the GPU's properties");
  return has_pools != 0 ? std::make_shared<CudaGpu>(std::move(backend), device) : nullptr;
}

}  // namespace framefuse
