#include "io/file_sink.hpp"

#include <fmt/format.h>

#include <deque>

#include "framefuse/error.hpp"
#include "io/encode/encoder_options.hpp"
#include "io/encode/other_tracks.hpp"
#include "io/encode/output_format.hpp"
#include "io/encode/video_encoder.hpp"
#include "io/live/live_options.hpp"
#include "io/parts/part_file.hpp"
#include "io/slot_frame.hpp"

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
      : media_(source.media()),
        memory_(memory),
        stop_(stop),
        live_(settings.live),
        container_(choose_container(settings, source.media())),
        destination_(is_one_of(container_.name, "null") ? "null" : settings.path, settings.overwrite,
                     holds_one_picture(container_) && !source.info().still, source.media().files, stop),
        muxer_(container_, destination_, source.media(), stop),
        codec_(choose_encoder(settings, muxer_, source.media(), *source.info().type.format)),
        options_(deal_options(with_live_options(settings, codec_, muxer_, media_), codec_, muxer_)),
        encoder_(codec_, choose_picture(settings, source, needs_colour, codec_, options_.of_encoder, muxer_),
                 options_.of_encoder, settings, source.media(), muxer_, stop),
        tracks_(source.media(), muxer_) {
    encoder_.before_each_packet([this] { write_baggage(encoder_.packets()); });
  }

  [[nodiscard]] const ImageType& type() const { return encoder_.type(); }
  [[nodiscard]] bool complete() const { return complete_; }

  [[nodiscard]] const std::string& split_obstacle() const { return encoder_.split().obstacle; }
  [[nodiscard]] bool rounds_times() const { return av_cmp_q(video().time_base, media_.video.time_base) != 0; }

  void make_part(PartLabel label, const VideoSource& input) {
    record_.emplace(PartRecord{std::move(label), media_, container_.name, options_.of_muxer});
    Media& kept = record_->media;
    kept.video = Track(video());
    kept.frame_rate = video().avg_frame_rate;
    if (record_->label.shard.index != record_->label.used) kept.others.clear();
    input_ = &input;
  }

  void open() {
    if (record_) {
      open_part();
      return;
    }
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
    if (frame.image && ++pictures_ > 1 && !part_ && holds_one_picture(container_) &&
        destination_.kind() == Destination::Kind::file) {
      throw ConfigError(
          fmt::format("Cannot write {}: it holds one picture and the input has more. Add --frames 1, or "
                      "number the pictures, as in frame_%04d.png.",
                      destination_.name()));
    }
    unless_cut_off([&] {
      if (!frame.baggage->packets.empty()) waiting_.push_back({encoder_.pictures(), frame.baggage});
      write_baggage(encoder_.split().encoders > 1 ? encoder_.packets() : encoder_.pictures());
      if (frame.image || frame.baggage->role == Baggage::Role::lead_in) encoder_.write(frame, *frame.baggage);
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
      if ((!whole || live_) && (encoder_.packets() == 0 || part_)) return;
      write_baggage(whole ? encoder_.pictures() : encoder_.packets());
      if (part_) {
        close_part();
      } else {
        tracks_.finish();
        muxer_.close();
      }
      written = whole || is_recording() ? destination_.commit() : destination_.commit_partial();
      complete_ = whole;
    });
    is_open_ = false;
    return written;
  }

  [[nodiscard]] std::int64_t packets() const { return encoder_.packets(); }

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
      for (const PacketPtr& packet : waiting_.front().baggage->packets) {
        part_ ? part_->write(PartBlock::other_track, *packet) : tracks_.write(*packet);
      }
    }
  }

  [[nodiscard]] const AVStream& video() const { return *muxer_.context().streams[0]; }

  void open_part() {
    if (destination_.kind() != Destination::Kind::file) {
      throw ConfigError(fmt::format(
          "Cannot write {}: with --shard, the output is one file, such as part1.mp4.", destination_.name()));
    }
    AVIOContext& bytes =
        muxer_.divert([this](const AVPacket& packet) { part_.value().write(PartBlock::picture, packet); });
    part_.emplace(bytes, destination_.name(), codec_.id);
    is_open_ = true;
  }

  void close_part() {
    PartRecord& record = record_.value();
    record.left_out = encoder_.left_out();
    record.pictures = encoder_.packets();
    record.damaged = input_->damaged();
    part_.value().finish(record);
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

  const Media& media_;
  FrameMemory& memory_;
  std::stop_token stop_;
  bool live_;
  const AVOutputFormat& container_;
  Destination destination_;
  Muxer muxer_;
  const AVCodec& codec_;
  DealtOptions options_;
  VideoEncoder encoder_;
  OtherTracks tracks_;
  std::deque<WaitingBaggage> waiting_;
  std::optional<PartRecord> record_;
  std::optional<PartWriter> part_;
  const VideoSource* input_ = nullptr;
  std::int64_t pictures_ = 0;
  bool is_open_ = false;
  bool complete_ = false;
};

FileSink::FileSink(const OutputSettings& settings, const VideoSource& source, bool needs_colour,
                   FrameMemory& memory, const std::stop_token& stop)
    : state_(std::make_unique<State>(settings, source, needs_colour, memory, stop)) {}
FileSink::~FileSink() = default;

const ImageType& FileSink::type() const { return state_->type(); }
const std::string& FileSink::split_obstacle() const { return state_->split_obstacle(); }
bool FileSink::rounds_times() const { return state_->rounds_times(); }
void FileSink::make_part(PartLabel label, const VideoSource& input) {
  state_->make_part(std::move(label), input);
}
void FileSink::open() { state_->open(); }
Frame FileSink::blank_frame(const Frame& source) const { return state_->blank_frame(source); }
void FileSink::write(Frame frame) { state_->write(frame); }
std::filesystem::path FileSink::finish() { return state_->finish(true); }
std::filesystem::path FileSink::finish_partial() { return state_->finish(false); }
bool FileSink::complete() const { return state_->complete(); }
std::int64_t FileSink::packets() const { return state_->packets(); }
std::vector<std::string> FileSink::left_out() const { return state_->left_out(); }
std::vector<std::string> FileSink::describe() const { return state_->describe(); }

}  // namespace framefuse::io
