#pragma once

// What a source tells a sink, in libav's terms. Times count from the start of the part that is read.

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "framefuse/image.hpp"
#include "io/libav_versions.hpp"
#include "io/local_file.hpp"

namespace framefuse::io {

struct Baggage {
  std::int64_t pts = 0;  ///< Of the picture, in the video track's time base, like `duration`.
  std::int64_t duration = 0;
  Scan scan = Scan::progressive;       ///< Of the upright picture.
  std::vector<std::uint8_t> captions;  ///< ATSC A/53 closed captions.
  std::vector<PacketPtr> packets;      ///< Of other tracks, each in its own time base.

  enum class Role {
    usual,
    lead_in,  ///< A picture of an earlier part. Only its time counts, and it may come without pixels.
    resumes,  ///< The first picture of a later part.
  };
  Role role = Role::usual;
};

void set_extradata(AVCodecParameters& parameters, std::span<const std::uint8_t> bytes);

/// A copy of a stream's description, which the demuxer may change while a sink looks at it.
struct Track {
  int index = 0;
  ParametersPtr parameters;
  AVRational time_base{};
  int disposition = 0;
  Dictionary tags;
  std::vector<SideData> side_data;
  PacketPtr cover;  ///< The picture of a track that is cover art.

  explicit Track(const AVStream& stream);
  Track(const Track& other);
  Track(Track&&) = default;
  Track& operator=(Track&&) = default;
  ~Track() = default;

  /// For example: audio track 2 (aac, deu).
  [[nodiscard]] std::string label() const;
  /// Throws Error where there is none.
  [[nodiscard]] CodecPtr open_decoder() const;
};

/// All zeros where the track has none.
template <class Record>
Record record_of(const Track& track, AVPacketSideDataType type) {
  Record record{};
  const auto found = std::ranges::find(track.side_data, type, &SideData::type);
  if (found != track.side_data.end())
    std::memcpy(&record, found->bytes.data(), std::min(found->bytes.size(), sizeof record));
  return record;
}

struct Chapter {
  std::int64_t start = 0;  ///< Microseconds, like `end`.
  std::int64_t end = 0;
  Dictionary tags;
};

struct Media {
  Track video;                ///< Its side data is only what the output should have.
  std::vector<Track> others;  ///< Sound, subtitles, cover art and attachments.
  std::vector<Chapter> chapters;
  Dictionary tags;
  const AVInputFormat* container = nullptr;
  std::vector<FileIdentity> files;  ///< Never to be overwritten.
  std::vector<std::string> left_out;
  bool cut_at_start = false;
  bool still = false;

  AVRational frame_rate{};
  AVRational mean_rate{0, 1};     ///< Of a file, whose rate may vary; otherwise 0.
  AVRational pixel_aspect{};      ///< Of the upright picture; 0 where unknown.
  Scan scan = Scan::progressive;  ///< Of the upright picture.
  bool deinterlaced = false;      ///< Then no picture is interlaced, whatever its baggage says.
  bool transparent = false;
  // The tags of the first picture, which may say "unspecified".
  AVColorSpace matrix = AVCOL_SPC_UNSPECIFIED;
  AVColorPrimaries primaries = AVCOL_PRI_UNSPECIFIED;
  AVColorTransferCharacteristic transfer = AVCOL_TRC_UNSPECIFIED;

  explicit Media(const AVStream& video_stream) : video(video_stream) {}
};

/// The time base of live video.
inline constexpr AVRational live_time_base{1, 90000};

/// A stream that no demuxer made, to describe what a device delivers.
class DeviceStream {
 public:
  DeviceStream(AVMediaType kind, AVCodecID codec, AVRational time_base);
  [[nodiscard]] AVStream& stream() const { return *context_->streams[0]; }

 private:
  static void free_context(AVFormatContext** context) { avformat_free_context(*context); }
  LibavPtr<AVFormatContext, free_context> context_;
};

/// The description of a device's video, in `live_time_base`.
Media device_media(const ImageType& type, AVCodecID codec, double rate);

}  // namespace framefuse::io
