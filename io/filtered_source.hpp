#pragma once

#include <filesystem>
#include <memory>

#include "io/video_source.hpp"
#include "kernels/picture_facts.hpp"

namespace framefuse::io {

/// What a source says of its pictures beyond their type.
Signal signal_of(const VideoSource& source);

/// A source as sinks must know it once filters have changed its pictures to `facts`. `info` and `media`
/// describe the filtered pictures; `read` gives the frames that the filters take.
class FilteredSource : public VideoSource {
 public:
  /// `source` must outlive it.
  FilteredSource(VideoSource& source, const PictureFacts& facts);
  ~FilteredSource() override;

  /// At double rate, each picture is followed by one for its second field, whose pixels are the next one's.
  std::optional<Frame> read() override;

  [[nodiscard]] const VideoInfo& info() const override { return info_; }
  [[nodiscard]] const Media& media() const override { return *media_; }
  [[nodiscard]] std::vector<std::string> describe() const override { return source_.describe(); }

 private:
  Frame second_field(const Frame& pixels, std::optional<std::int64_t> next_pts);

  VideoSource& source_;
  VideoInfo info_;
  std::unique_ptr<Media> media_;
  bool double_rate_;
  std::optional<Frame> waiting_;  ///< Read, but the last picture's second field goes first.
  std::optional<Frame> last_;     ///< With baggage of its own, and no packets.
  std::optional<Frame> before_last_;
};

/// Whether `path` is one of the files that the source reads.
bool reads_file(const VideoSource& source, const std::filesystem::path& path);

}  // namespace framefuse::io
