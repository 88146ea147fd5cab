#include "io/file_sink.hpp"

#include <fmt/format.h>

#include <deque>

#include "framefuse/error.hpp"
#include "io/encoder_options.hpp"
#include "io/live_options.hpp"
#include "io/other_tracks.hpp"
#include "io/output_format.hpp"
#include "io/slot_frame.hpp"
#include "io/video_encoder.hpp"

namespace framefuse::io {
namespace {

template <typename T>
std::vector<T> joined(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

class FileSink::State {
 public:
  State(const OutputSettings& settings, const VideoSource& source, bool needs_colour, FrameMemory& memory,
        const std::stop_token& stop)
      : memory_(memory),
        stop_(stop),
        live_(settings.live),
        container_(choose_container(settings, source.media())),
        destination_(settings.path, settings.overwrite, holds_one_picture(container_) && !source.info().still,
                     source.media().files, stop),
        muxer_(container_, destination_, source.media(), stop),
        codec_(choose_encoder(settings, muxer_, source.media(), *source.info().type.format)),
        encoder_(
            codec_, choose_picture(settings, source, needs_colour, codec_, muxer_),
            take_muxer_options(with_live_options(settings, codec_, muxer_, source.media()), codec_, muxer_),
            settings, source.media(), muxer_, stop),
        tracks_(source.media(), muxer_) {
    encoder_.before_each_packet([this] { write_baggage(encoder_.packets()); });
  }

  [[nodiscard]] const ImageType& type() const { return encoder_.type(); }
  [[nodiscard]] bool complete() const { return complete_; }

  void open() {
    unless_cut_off([&] {
      muxer_.open();
      tracks_.start();
      is_open_ = true;
    });
  }

  [[nodiscard]] Frame blank_frame(const Frame& source) const {
    Frame frame = view_of(*make_slot_frame(type(), encoder_.memory(memory_)), type());
    if (frame.image && source.image) frame.image->interlaced = source.image->interlaced;
    frame.time = source.time;
    frame.baggage = source.baggage;
    return frame;
  }

  void write(const Frame& frame) {
    if (!is_open_) return;
    if (frame.image && ++pictures_ > 1 && holds_one_picture(container_) &&
        destination_.kind() == Destination::Kind::file) {
      throw ConfigError(
          fmt::format("Cannot write {}: it holds one picture and the input has more. Add --frames 1, or "
                      "number the pictures, as in frame_%04d.png.",
                      destination_.name()));
    }
    unless_cut_off([&] {
      if (!frame.baggage->packets.empty()) waiting_.push_back({encoder_.pictures(), frame.baggage});
      write_baggage(encoder_.split().encoders > 1 ? encoder_.packets() : encoder_.pictures());
      if (frame.image) encoder_.write(frame, *frame.baggage);
      if (is_recording() && destination_.is_hidden() && muxer_.flush_pictures()) destination_.reveal();
    });
  }

  std::filesystem::path finish(bool whole) {
    std::filesystem::path written;
    if (!is_open_) return written;
    unless_cut_off([&] {
      const bool drained = encoder_.drain(!whole);
      // A stop may have ended the source early, however well the encoder has kept up.
      whole = whole && drained && !stop_.stop_requested();
      if ((!whole || live_) && encoder_.packets() == 0) return;
      write_baggage(whole ? encoder_.pictures() : encoder_.packets());
      tracks_.finish();
      muxer_.close();
      written = whole || is_recording() ? destination_.commit() : destination_.commit_partial();
      complete_ = whole;
    });
    is_open_ = false;
    return written;
  }

  [[nodiscard]] std::vector<std::string> left_out() const {
    return joined(tracks_.left_out(), encoder_.left_out());
  }

  [[nodiscard]] std::vector<std::string> describe() const {
    return joined(joined(encoder_.describe(), {fmt::format("muxer: {}", container_.name)}),
                  tracks_.describe());
  }

 private:
  struct WaitingBaggage {
    std::int64_t pictures_before = 0;
    std::shared_ptr<Baggage> baggage;
  };

  /// Writes the other tracks as far as they came with the first `pictures`. Several encoders hold more
  /// seconds of video than a muxer waits for, so there the other tracks wait with them.
  void write_baggage(std::int64_t pictures) {
    for (; !waiting_.empty() && waiting_.front().pictures_before <= pictures; waiting_.pop_front()) {
      for (const PacketPtr& packet : waiting_.front().baggage->packets) tracks_.write(*packet);
    }
  }

  [[nodiscard]] bool is_recording() const { return live_ && !holds_one_picture(container_); }

  /// A stop ends the wait for a pipe or a network, and the error that this causes is no failure.
  template <typename Work>
  void unless_cut_off(const Work& work) {
    try {
      work();
    } catch (const Error&) {
      is_open_ = false;
      const bool waits =
          destination_.kind() == Destination::Kind::pipe || destination_.kind() == Destination::Kind::url;
      if (!waits || !stop_.stop_requested()) throw;
    }
  }

  FrameMemory& memory_;
  std::stop_token stop_;
  bool live_;
  const AVOutputFormat& container_;
  Destination destination_;
  Muxer muxer_;
  const AVCodec& codec_;
  VideoEncoder encoder_;
  OtherTracks tracks_;
  std::deque<WaitingBaggage> waiting_;
  std::int64_t pictures_ = 0;
  bool is_open_ = false;
  bool complete_ = false;
};

FileSink::FileSink(const OutputSettings& settings, const VideoSource& source, bool needs_colour,
                   FrameMemory& memory, const std::stop_token& stop)
    : state_(std::make_unique<State>(settings, source, needs_colour, memory, stop)) {}
FileSink::~FileSink() = default;

const ImageType& FileSink::type() const { return state_->type(); }
void FileSink::open() { state_->open(); }
Frame FileSink::blank_frame(const Frame& source) const { return state_->blank_frame(source); }
void FileSink::write(Frame frame) { state_->write(frame); }
std::filesystem::path FileSink::finish() { return state_->finish(true); }
std::filesystem::path FileSink::finish_partial() { return state_->finish(false); }
bool FileSink::complete() const { return state_->complete(); }
std::vector<std::string> FileSink::left_out() const { return state_->left_out(); }
std::vector<std::string> FileSink::describe() const { return state_->describe(); }

}  // namespace framefuse::io
