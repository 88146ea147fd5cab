#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>

#include "io/encode/encoder.hpp"
#include "io/encode/encoder_split.hpp"
#include "io/encode/stitcher.hpp"

namespace framefuse::io {

/// Deals consecutive runs of pictures to encoders that work at once, a new one for each run, and gives their
/// packets back as one stream. A stop keeps the pictures up to the first that is not yet in an encoder.
class ParallelEncoder : public Encoder {
 public:
  /// Opens an encoder, with the same settings each time, that heeds the token. Runs on the caller's thread.
  using Opener = std::function<std::unique_ptr<Encoder>(std::stop_token)>;

  ParallelEncoder(Opener open, const EncoderSplit& split, const std::stop_token& stop);
  ~ParallelEncoder() override;

  [[nodiscard]] const AVCodecContext& context() const override { return *context_; }
  /// Waits while every encoder has a run, or too many bytes of pictures wait.
  std::vector<PacketPtr> encode(FramePtr picture) override;
  std::vector<PacketPtr> drain() override;
  void hurry() override { hurry_.request_stop(); }
  [[nodiscard]] bool gave_up() const override { return gave_up_; }

 private:
  struct Run;
  using Lock = std::unique_lock<std::mutex>;

  /// Under the lock.
  [[nodiscard]] bool has_room_for_a_run() const;
  void start_run(std::vector<PacketPtr>& ready);
  /// Moves packets to `ready`, in order, until `enough` holds. Throws what an encoder has thrown.
  void collect(std::vector<PacketPtr>& ready, const std::function<bool()>& enough);
  void end_last_run();

  // On a run's own thread.
  void work(Run& run, std::unique_ptr<Encoder> encoder);
  FramePtr next_picture(Run& run);
  bool is_wanted(const Run& run);
  bool deliver(Run& run, std::vector<PacketPtr> packets);

  Opener open_;
  EncoderSplit split_;
  RunCutter cutter_;
  std::stop_source hurry_;
  std::stop_callback<std::function<void()>> on_stop_;
  std::unique_ptr<Encoder> first_;  ///< Until the first picture.
  CodecPtr context_;
  Stitcher stitcher_;
  bool gave_up_ = false;

  std::mutex mutex_;  ///< Guards the runs and what follows.
  std::condition_variable progressed_;
  std::size_t waiting_bytes_ = 0;
  std::exception_ptr error_;
  std::list<Run> runs_;  ///< Those whose packets are not all handed on.
};

}  // namespace framefuse::io
