#pragma once

#include <map>

#include "io/encode/track_writer.hpp"

namespace framefuse::io {

/// Everything of an output but its video: each track is copied where the container allows, otherwise
/// converted, otherwise named as left out.
class OtherTracks {
 public:
  /// Adds the streams and chapters to `muxer`.
  OtherTracks(const Media& media, Muxer& muxer);

  /// Writes the cover art. Right after the muxer has opened.
  void start();
  void write(AVPacket& packet);
  void finish();

  [[nodiscard]] std::vector<std::string> left_out() const;
  [[nodiscard]] const std::vector<std::string>& describe() const { return description_; }

 private:
  // Each returns what becomes of the track, or throws Error with the reason for leaving it out.
  std::string add(const Track& track);
  std::string add_audio(const Track& track);
  std::string add_subtitles(const Track& track);
  std::string add_cover(const Track& track);
  std::string copy(const Track& track);
  [[noreturn]] void refuse() const;

  const Media& media_;
  Muxer& muxer_;
  std::map<int, std::unique_ptr<TrackWriter>> writers_;  ///< By the input's index.
  int audio_tracks_ = 0;
  std::vector<std::string> left_out_;
  std::vector<std::string> description_;
};

}  // namespace framefuse::io
