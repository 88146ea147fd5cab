#include "io/encode/parallel_encoder.hpp"

extern "C" {
#include <libavutil/imgutils.h>
}

#include <algorithm>
#include <deque>
#include <span>
#include <thread>
#include <utility>

#include "framefuse/error.hpp"

namespace framefuse::io {
namespace {

constexpr std::string_view action = "Cannot share the video between encoders";

/// Pictures that wait beyond this many are copied out of the ring, whose slots are few and may be pinned.
constexpr std::size_t waiting_in_ring = 4;

std::size_t bytes_of(const AVFrame& picture) {
  return check(
      av_image_get_buffer_size(static_cast<AVPixelFormat>(picture.format), picture.width, picture.height, 64),
      action);
}

bool have_same_header(const AVCodecContext& one, const AVCodecContext& other) {
  return std::ranges::equal(std::span(one.extradata, one.extradata_size),
                            std::span(other.extradata, other.extradata_size));
}

}  // namespace

struct ParallelEncoder::Run {
  std::deque<FramePtr> pictures;
  std::condition_variable_any filled;
  std::vector<PacketPtr> packets;
  bool has_last_picture = false;
  bool is_stitched = false;
  bool cut_short = false;  ///< Then nothing after it may be written.
  bool is_done = false;
  std::jthread thread;
};

ParallelEncoder::ParallelEncoder(Opener open, const EncoderSplit& split, const std::stop_token& stop)
    : open_(std::move(open)),
      split_(split),
      cutter_(split.keyframes),
      on_stop_(stop, [this] { hurry_.request_stop(); }),
      first_(open_(hurry_.get_token())),
      context_(description_of(first_->context())),
      stitcher_(context_->codec_id) {}

ParallelEncoder::~ParallelEncoder() {
  hurry_.request_stop();
  for (Run& run : runs_) {
    if (run.thread.joinable()) run.thread.join();  // Before any run goes: each looks at those before it.
  }
}

std::vector<PacketPtr> ParallelEncoder::encode(FramePtr picture) {
  std::vector<PacketPtr> ready;
  if (cutter_.starts_run(*picture)) {
    if (!first_) split_.resume_with(*picture);
    start_run(ready);
  }
  std::size_t waiting = 0;
  collect(ready, [&] {
    waiting = waiting_bytes_;
    return waiting <= split_.waiting_bytes || hurry_.stop_requested();
  });
  const std::size_t bytes = bytes_of(*picture);
  if (waiting >= waiting_in_ring * bytes) check(av_frame_make_writable(picture.get()), action);

  const Lock lock(mutex_);
  gave_up_ = gave_up_ || hurry_.stop_requested();
  if (gave_up_) return ready;
  waiting_bytes_ += bytes;
  runs_.back().pictures.push_back(std::move(picture));
  runs_.back().filled.notify_one();
  return ready;
}

std::vector<PacketPtr> ParallelEncoder::drain() {
  end_last_run();
  std::vector<PacketPtr> ready;
  collect(ready, [&] {
    return !ready.empty() || runs_.empty() || (runs_.front().is_done && runs_.front().cut_short);
  });
  return ready;
}

void ParallelEncoder::end_last_run() {
  const Lock lock(mutex_);
  if (runs_.empty()) return;
  runs_.back().has_last_picture = true;
  runs_.back().filled.notify_one();
}

bool ParallelEncoder::has_room_for_a_run() const {
  // A short run ends before a long one ahead of it, and then only its packets wait.
  return std::ranges::count(runs_, false, &Run::is_done) < split_.encoders &&
         std::ssize(runs_) < 2L * split_.encoders;
}

void ParallelEncoder::start_run(std::vector<PacketPtr>& ready) {
  end_last_run();
  collect(ready, [&] { return has_room_for_a_run() || hurry_.stop_requested(); });
  if (hurry_.stop_requested()) return;
  std::unique_ptr<Encoder> encoder = first_ ? std::move(first_) : open_(hurry_.get_token());
  if (!have_same_header(encoder->context(), *context_)) {
    throw Error(std::string(action) + ": their headers differ. Set output.encoders to 1.");
  }
  const Lock lock(mutex_);
  Run& run = runs_.emplace_back();
  run.thread = std::jthread(&ParallelEncoder::work, this, std::ref(run), std::move(encoder));
}

void ParallelEncoder::collect(std::vector<PacketPtr>& ready, const std::function<bool()>& enough) {
  Lock lock(mutex_);
  while (true) {
    if (error_) std::rethrow_exception(error_);
    while (!runs_.empty()) {
      Run& run = runs_.front();
      if (!std::exchange(run.is_stitched, true)) stitcher_.start_run();
      for (PacketPtr& packet : std::exchange(run.packets, {})) {
        stitcher_.stitch(*packet);
        ready.push_back(std::move(packet));
      }
      gave_up_ = gave_up_ || run.cut_short;
      if (!run.is_done || run.cut_short) break;
      runs_.pop_front();
    }
    if (enough()) return;
    progressed_.wait(lock);  // After a stop too: every run then ends within the grace.
  }
}

void ParallelEncoder::work(Run& run, std::unique_ptr<Encoder> encoder) {
  std::exception_ptr error;
  bool whole = false;
  try {
    while (FramePtr picture = next_picture(run)) deliver(run, encoder->encode(std::move(picture)));
    while (!whole && is_wanted(run)) whole = !deliver(run, encoder->drain());
    whole = whole && !encoder->gave_up();
  } catch (...) {
    error = std::current_exception();
  }
  encoder.reset();
  const Lock lock(mutex_);
  if (!error_) error_ = error;
  run.cut_short = run.cut_short || !whole;
  run.is_done = true;
  progressed_.notify_one();
}

FramePtr ParallelEncoder::next_picture(Run& run) {
  Lock lock(mutex_);
  run.filled.wait(lock, hurry_.get_token(), [&] { return !run.pictures.empty() || run.has_last_picture; });
  if (run.pictures.empty()) return nullptr;
  progressed_.notify_one();
  if (hurry_.stop_requested()) {
    run.cut_short = true;
    return nullptr;
  }
  FramePtr picture = std::move(run.pictures.front());
  run.pictures.pop_front();
  waiting_bytes_ -= bytes_of(*picture);
  return picture;
}

bool ParallelEncoder::is_wanted(const Run& run) {
  const Lock lock(mutex_);
  if (!hurry_.stop_requested()) return true;
  // The cores are left to the run whose packets can still be written.
  const auto first_lost = std::ranges::find_if(
      runs_, [&](const Run& other) { return &other == &run || other.cut_short || !other.pictures.empty(); });
  return &*first_lost == &run;
}

bool ParallelEncoder::deliver(Run& run, std::vector<PacketPtr> packets) {
  if (packets.empty()) return false;
  const Lock lock(mutex_);
  std::ranges::move(packets, std::back_inserter(run.packets));
  progressed_.notify_one();
  return true;
}

}  // namespace framefuse::io
