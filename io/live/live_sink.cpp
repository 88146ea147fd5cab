#include "io/live/live_sink.hpp"

#include <utility>

#include "io/file_sink.hpp"
#include "io/live/loopback_sink.hpp"
#include "io/slot_frame.hpp"

namespace framefuse::io {
namespace {

/// A FileSink for each opening: a new connection needs new headers and a keyframe.
class EncodingSink : public LiveSink {
 public:
  EncodingSink(OutputSettings settings, const VideoSource& source, FrameMemory& memory, std::stop_token stop)
      : settings_(std::move(settings)),
        source_(source),
        memory_(memory),
        stop_(std::move(stop)),
        sink_(make_sink()),
        type_(sink_->type()) {}

  [[nodiscard]] const ImageType& type() const override { return type_; }
  [[nodiscard]] Frame blank_frame() const override {
    return view_of(*make_slot_frame(type_, memory_), type_);
  }

  void open() override {
    if (std::exchange(used_, true)) sink_ = make_sink();
    sink_->open();
  }
  void write(Frame frame) override { sink_->write(std::move(frame)); }
  std::filesystem::path finish() override { return sink_->finish(); }

  [[nodiscard]] std::vector<std::string> left_out() const override { return sink_->left_out(); }
  [[nodiscard]] std::vector<std::string> describe() const override { return sink_->describe(); }

 private:
  /// A reload may add colour to a gray input.
  [[nodiscard]] std::unique_ptr<FileSink> make_sink() const {
    return std::make_unique<FileSink>(settings_, source_, true, memory_, stop_);
  }

  OutputSettings settings_;
  const VideoSource& source_;
  FrameMemory& memory_;
  std::stop_token stop_;
  std::unique_ptr<FileSink> sink_;
  ImageType type_;
  bool used_ = false;
};

}  // namespace

std::unique_ptr<LiveSink> make_live_sink(const OutputSettings& settings, const VideoSource& source,
                                         FrameMemory& memory, std::stop_token stop) {
  if (is_video_device(settings.path)) return make_loopback_sink(settings, source, memory);
  return std::make_unique<EncodingSink>(settings, source, memory, std::move(stop));
}

}  // namespace framefuse::io
