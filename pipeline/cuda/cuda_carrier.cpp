#include <fmt/format.h>

#include <thread>

#include "kernels/cuda/runtime.hpp"
#include "pipeline/carrier.hpp"
#include "pipeline/ring.hpp"
#include "pipeline/stopwatch.hpp"
#include "pipeline/trace.hpp"

namespace framefuse {
namespace {

enum Stage { upload, filter, download };
constexpr std::array stage_names{"upload", "filter", "download"};

/// Timing events leave gaps between copies, so only some frames are timed, and stand for the rest.
constexpr int timing_interval = 64;

std::shared_ptr<void> pin(void* start, std::size_t bytes) {
  cuda::check(cudaHostRegister(start, bytes, cudaHostRegisterPortable),
              fmt::format("pin {} MiB more of host memory", (bytes >> 20) + 1));
  int device = 0;
  cuda::log_failure(cudaGetDevice(&device), "ask for the current GPU");
  // On a thread that has no device yet, the call would start one on GPU 0.
  return {start, [device](void* pinned) {
            cuda::clean_up_on(device, [&] { cuda::log_failure(cudaHostUnregister(pinned), "unpin memory"); });
          }};
}

/// A copy on the GPU of a frame's whole span, so that a transfer is one call.
class Mirror {
 public:
  /// A frame that lies on the GPU is its own mirror.
  Image reflect(const io::Frame& frame, Backend& backend) {
    const Image& host = frame.image.value();
    host_ = {};
    if (host.memory == Memory::device) return host;
    Ring::ensure_pinned(frame.slot, pin);
    host_ = span_of(host);
    // Keeping the offset from a 256-byte boundary keeps every row's alignment.
    const std::size_t offset = reinterpret_cast<std::uintptr_t>(host_.data()) % 256;
    if (offset + host_.size() > capacity_) {
      memory_ = backend.allocate(offset + host_.size(), nullptr);
      capacity_ = offset + host_.size();
    }
    device_ = memory_.get() + offset;
    return moved_to(device_, host, host_.data());
  }

  void upload(cudaStream_t stream) const {
    if (host_.empty()) return;
    cuda::check(cudaMemcpyAsync(device_, host_.data(), host_.size(), cudaMemcpyHostToDevice, stream),
                "upload a frame");
  }
  void download(cudaStream_t stream) const {
    if (host_.empty()) return;
    cuda::check(cudaMemcpyAsync(host_.data(), device_, host_.size(), cudaMemcpyDeviceToHost, stream),
                "download a frame");
  }

 private:
  std::span<std::byte> host_;
  std::shared_ptr<char> memory_;
  std::size_t capacity_ = 0;
  char* device_ = nullptr;
};

struct Lane {
  Mirror input;
  Mirror output;
  std::array<cuda::Event, 3> done{cuda::make_event(cudaEventDisableTiming),
                                  cuda::make_event(cudaEventDisableTiming),
                                  cuda::make_event(cudaEventDisableTiming)};
  std::array<cuda::Event, 3> began{cuda::make_event(), cuda::make_event(), cuda::make_event()};
  std::array<cuda::Event, 3> ended{cuda::make_event(), cuda::make_event(), cuda::make_event()};
  bool timed = false;
};

}  // namespace

struct CudaGear {
  std::array<cuda::Stream, 3> streams{cuda::make_stream(), cuda::make_stream(), cuda::make_stream()};
  cuda::Event origin = cuda::make_event();
  std::vector<std::unique_ptr<Lane>> lanes;  ///< Each is made when a frame first takes it.
};

namespace {

class CudaCarrier : public Carrier {
 public:
  /// With `device` current.
  CudaCarrier(std::shared_ptr<Backend> backend, int device, int lanes,
              std::function<void(const GpuTimeline&)> observer, std::shared_ptr<CudaGear> gear)
      : backend_(std::move(backend)),
        device_(device),
        gear_(std::move(gear)),
        observer_(std::move(observer)) {
    if (std::ssize(gear_->lanes) < lanes) gear_->lanes.resize(lanes);
    if (observer_) record(gear_->origin, upload);
  }

  ~CudaCarrier() override {
    for (const cuda::Stream& stream : gear_->streams)
      cuda::log_failure(cudaStreamSynchronize(stream.get()), "wait for the GPU");
  }

  void start(int index, CompiledChain& chain, const io::Frame& input, const io::Frame& output,
             FrameStamp stamp) override {
    const cuda::DeviceScope scope(device_);
    if (!gear_->lanes[index]) gear_->lanes[index] = std::make_unique<Lane>();
    Lane& lane = *gear_->lanes[index];
    const Image from = lane.input.reflect(input, *backend_);
    const Image to = lane.output.reflect(output, *backend_);
    // The first frame pays for first uses, so it stands for no other.
    lane.timed = observer_ || stamp.number % timing_interval == 1;
    queue(lane, upload, [&](cudaStream_t stream) { lane.input.upload(stream); });
    queue(lane, filter, [&](cudaStream_t stream) { chain.run(from, to, stamp, stream); });
    queue(lane, download, [&](cudaStream_t stream) { lane.output.download(stream); });
  }

  void wait(int index) override {
    const cuda::DeviceScope scope(device_);
    const Lane& lane = *gear_->lanes[index];
    // Spinning would take a core from the encoder, and an event that wakes a thread stalls the downloads.
    for (const Stopwatch waiting; !is_done(index);)
      std::this_thread::sleep_for(std::chrono::duration<double>(waiting.seconds() / 8));
    cuda::check(cudaEventSynchronize(lane.done[download].get()), "filter a frame");
    ++frames_;
    if (!lane.timed) return;
    ++timed_frames_;
    GpuTimeline timeline{};
    for (const Stage stage : {upload, filter, download}) {
      const double seconds = cuda::seconds_between(lane.began[stage], lane.ended[stage]);
      timed_seconds_[stage] += seconds;
      if (!observer_) continue;
      const double began = cuda::seconds_between(gear_->origin, lane.began[stage]);
      timeline[stage] = {began, began + seconds};
    }
    if (observer_) observer_(timeline);
  }

  [[nodiscard]] bool is_done(int index) const override {
    const cuda::DeviceScope scope(device_);
    return cudaEventQuery(gear_->lanes[index]->done[download].get()) !=
           cudaErrorNotReady;  // `wait` reports errors.
  }

  [[nodiscard]] std::vector<StageTime> stage_times() const override {
    std::vector<StageTime> times;
    for (const Stage stage : {upload, filter, download}) {
      times.push_back({stage_names[stage], timed_seconds_[stage] * frames_ / std::max(timed_frames_, 1.0)});
    }
    return times;
  }

 private:
  void record(const cuda::Event& event, Stage stage) const {
    cuda::check(cudaEventRecord(event.get(), gear_->streams[stage].get()), "queue work on the GPU");
  }

  /// Each stage has its own stream and waits only for this frame's stage before, so frames overlap.
  template <class Work>
  void queue(const Lane& lane, Stage stage, const Work& work) const {
    const TraceRange range(stage_names[stage]);
    cudaStream_t stream = gear_->streams[stage].get();
    if (stage != upload)
      cuda::check(cudaStreamWaitEvent(stream, lane.done[stage - 1].get()), "queue work on the GPU");
    if (lane.timed) record(lane.began[stage], stage);
    work(stream);
    if (lane.timed) record(lane.ended[stage], stage);
    record(lane.done[stage], stage);
  }

  std::shared_ptr<Backend> backend_;
  int device_;
  std::shared_ptr<CudaGear> gear_;
  std::function<void(const GpuTimeline&)> observer_;
  double frames_ = 0;
  double timed_frames_ = 0;
  std::array<double, 3> timed_seconds_{};
};

}  // namespace

std::shared_ptr<CudaGear> make_cuda_gear(int device) {
  const cuda::DeviceScope scope(device);
  return std::make_shared<CudaGear>();
}

std::unique_ptr<Carrier> make_cuda_carrier(std::shared_ptr<Backend> backend, int device, int lanes,
                                           std::function<void(const GpuTimeline&)> observer,
                                           std::shared_ptr<CudaGear> gear) {
  const cuda::DeviceScope scope(device);
  if (!gear) gear = make_cuda_gear(device);
  return std::make_unique<CudaCarrier>(std::move(backend), device, lanes, std::move(observer),
                                       std::move(gear));
}

void empty_cuda_gear(CudaGear& gear, int device) {
  const cuda::DeviceScope scope(device);
  gear.lanes.clear();
}

}  // namespace framefuse
