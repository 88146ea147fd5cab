#pragma once

#include <functional>
#include <future>

#include "io/live/live_sink.hpp"
#include "kernels/compiled_chain.hpp"
#include "pipeline/live/latency.hpp"
#include "pipeline/live/mailbox.hpp"

namespace framefuse {

/// A sink with a thread of its own, so that it holds up nothing else when it is slow or dead.
class LiveOutput {
 public:
  /// The token ends the sink's waits.
  using MakeSink = std::function<std::unique_ptr<io::LiveSink>(std::stop_token)>;

  LiveOutput(const io::OutputSettings& settings, const MakeSink& make_sink);
  LiveOutput(const LiveOutput&) = delete;
  LiveOutput& operator=(const LiveOutput&) = delete;
  ~LiveOutput();

  [[nodiscard]] const io::LiveSink& sink() const { return *sink_; }
  [[nodiscard]] const std::string& name() const { return name_; }

  struct Duties {
    ImageType offered;      ///< Of the frames; converted on this output's thread if the sink's differs.
    bool is_alone = false;  ///< Its failure ends the run, so it neither logs that nor awaits a server.
    bool tracks_readers = false;
  };
  /// Opens a file or a device, which may throw. A pipe or a URL is opened by the thread.
  void start(const Duties& duties);
  /// Never waits.
  void offer(io::Frame frame) { mailbox_.put(std::move(frame)); }
  /// No more frames come.
  void close();
  /// After `close`: lets the sink finish. One that takes long is cut off, but a file only after a stop.
  void join(const std::stop_token& stop);

  /// Why it has ended for good; null while it has not.
  [[nodiscard]] std::exception_ptr failure() const;
  [[nodiscard]] bool is_watched() const { return watched_; }
  [[nodiscard]] LiveOutputFigures figures(LatencyLog::Span span) const;

 private:
  void serve();
  void deliver_all();
  void deliver(io::Frame frame);
  /// Returns whether to open the sink again.
  bool note_failure(const std::exception& error);

  std::string name_;
  bool is_url_;
  bool has_reader_;  ///< At its other end, who may keep it waiting for ever.
  std::stop_source cut_off_;
  std::unique_ptr<io::LiveSink> sink_;
  Duties duties_;
  std::optional<CompiledChain> conversion_;
  Mailbox mailbox_;
  LatencyLog latency_;
  io::Clock::time_point deadline_;
  bool has_opened_ = false;
  std::atomic<bool> watched_ = true;
  std::atomic<std::int64_t> frames_ = 0;
  std::atomic<std::int64_t> refused_ = 0;

  mutable std::mutex mutex_;  ///< For the next three.
  std::string trouble_;
  std::exception_ptr failure_;
  std::filesystem::path written_;

  std::future<void> thread_;
};

}  // namespace framefuse
