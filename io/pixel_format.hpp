#pragma once

// Between libav's names for pixel formats and colours and the kernels'.

#include <span>
#include <vector>

#include "framefuse/image.hpp"
#include "io/libav.hpp"

namespace framefuse::io {

/// Null where the kernels cannot read the format. The yuvj formats are their plain namesakes.
const PixelFormat* kernel_format(AVPixelFormat format);
/// AV_PIX_FMT_NONE where this FFmpeg lacks the format.
AVPixelFormat libav_format(const PixelFormat& format);
/// Every format that both libav and the kernels know.
std::vector<AVPixelFormat> shared_formats();

/// What a format can hold.
struct FormatTraits {
  ColourModel model = ColourModel::yuv;
  int depth = 8;
  int chroma_shift_x = 0;
  int chroma_shift_y = 0;
  bool alpha = false;
};
FormatTraits traits_of(AVPixelFormat format);

/// The candidate that loses least of `wanted`, then wastes least. `favourite` wins a tie.
AVPixelFormat closest_format(std::span<const AVPixelFormat> candidates, const FormatTraits& wanted,
                             AVPixelFormat favourite = AV_PIX_FMT_NONE);
/// The format in which the kernels handle `format`: itself, or one that libswscale converts it to and from.
const PixelFormat& working_format(AVPixelFormat format, bool keep_alpha);

/// The matrix that players assume for untagged video of this size, whichever way it is turned.
ColourMatrix assumed_matrix(int width, int height);
/// How players read `frame`. What it leaves unsaid comes from `assumed`.
Colour colour_of(const AVFrame& frame, Colour assumed);
/// How players read `frame` where nothing else is known.
Colour colour_of(const AVFrame& frame);

/// Whether the format has no straight alpha.
inline bool always_premultiplies(AVCodecID codec) { return codec == AV_CODEC_ID_EXR; }

AVColorSpace libav_matrix(ColourMatrix matrix);
AVChromaLocation libav_position(ChromaPosition position);

/// Whether any pixel of an 8-bit picture is less than opaque; true for deeper formats with alpha.
bool has_transparency(const AVFrame& frame);

}  // namespace framefuse::io
