#pragma once

#include "io/encode/muxer.hpp"
#include "io/settings.hpp"
#include "io/video_source.hpp"

namespace framefuse::io {

/// The form in which pictures reach an encoder.
struct OutputPicture {
  ImageType type;                           ///< What the kernels write.
  AVPixelFormat encoded = AV_PIX_FMT_NONE;  ///< What the encoder takes; the same unless the kernels lack it.
  AVColorSpace matrix_tag = AVCOL_SPC_UNSPECIFIED;
  bool lossless = false;
  std::vector<SideData> side_data;
  std::vector<std::string> left_out;
};

/// Keeps as much of the source's format and colour as the encoder, the container and players allow.
/// `options` are the encoder's.
OutputPicture choose_picture(const OutputSettings& settings, const VideoSource& source, bool needs_colour,
                             const AVCodec& encoder, const std::vector<LibraryOption>& options,
                             const Muxer& muxer);

/// What `muxer` cannot say of a video that was encoded for another container, each with its reason.
std::vector<std::string> lost_in_remuxing(const Track& video, const AVCodec& codec, const Muxer& muxer);

/// Whether the codec's own stream says what its colours mean.
bool tags_its_colour(const AVCodec& encoder);

}  // namespace framefuse::io
