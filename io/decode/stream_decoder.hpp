#pragma once

#include <atomic>

#include "io/decode/decoder_team.hpp"
#include "io/settings.hpp"

namespace framefuse::io {

/// Decodes an input's video where and on as many decoders as the settings and the job's size call for. It
/// starts with one, on the calling thread, and adds the others once it knows whether there is a GPU.
class StreamDecoder {
 public:
  /// `container` is null for a camera. It, `stream` and `memory` must outlive the decoder.
  StreamDecoder(const InputSettings& settings, const AVFormatContext* container, const AVStream& stream,
                bool low_delay, FrameMemory& memory);

  /// How many pictures will be read, where that is known. Before the second picture.
  void expect(double pictures) { expected_pictures_ = pictures; }
  [[nodiscard]] std::optional<double> expected_pictures() const { return expected_pictures_; }

  /// Call only after `receive` has given nothing. Null ends the stream.
  void send(const AVPacket* packet);
  /// The next picture, or null where it needs a packet or has `ended`. With `read_ahead`, it also asks for
  /// packets that other decoders could work on.
  FramePtr receive(bool read_ahead = false);
  [[nodiscard]] bool ended() const { return team_ ? team_->ended() : lead_.ended(); }
  /// Whether it reads many seconds ahead of its pictures.
  [[nodiscard]] bool works_in_pieces() const { return team_.has_value(); }

  /// Safe to call from any thread.
  [[nodiscard]] std::int64_t damaged() const { return damaged_; }
  void forget_damage();
  /// Of the first decoder; only before the first picture.
  [[nodiscard]] const std::string& last_failure() const { return lead_.last_failure(); }

  /// Null where no picture so far lies on a GPU.
  [[nodiscard]] Gpu* gpu() const { return gpu_.get(); }
  /// Whether a GPU, if the job starts one, is likely to decode this stream.
  [[nodiscard]] bool suits_a_gpu() const;
  /// Lines for `explain`. Not while pictures are read.
  [[nodiscard]] std::vector<std::string> describe() const;

 private:
  struct Choice {
    std::shared_ptr<Gpu> gpu{};  ///< For the added decoders.
    int added = 0;
    std::string remark{};  ///< Why there are not more, or not on the GPU.
  };

  [[nodiscard]] std::string obstacle_on(Gpu& gpu) const;
  [[nodiscard]] std::shared_ptr<Gpu> first_gpu();
  /// Not while the pictures before `start` are skipped: the job chooses its back end after them.
  [[nodiscard]] bool gpu_is_known() const;
  [[nodiscard]] Choice choose() const;
  void form_team();
  void log_refusal(const std::string& refusal);
  [[nodiscard]] int cores() const;
  [[nodiscard]] std::size_t picture_bytes() const;
  [[nodiscard]] std::size_t half_of_share(const Gpu& gpu) const;
  [[nodiscard]] std::int64_t all_damage() const;

  InputSettings settings_;
  const AVStream& stream_;
  FrameMemory& memory_;
  bool is_file_;
  std::atomic<bool> has_logged_refusal_ = false;
  std::shared_ptr<Gpu> gpu_;
  VideoDecoder lead_;
  SplitPoints split_points_;
  std::optional<double> expected_pictures_;
  bool has_delivered_ = false;
  bool has_chosen_ = false;
  std::int64_t damage_before_team_ = 0;
  std::int64_t forgotten_damage_ = 0;
  std::atomic<std::int64_t> damaged_ = 0;
  std::optional<DecoderTeam> team_;
};

}  // namespace framefuse::io
