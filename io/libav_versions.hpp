#pragma once

// Everything that differs between the supported versions of FFmpeg, 5.1 and later.

#include <cstdint>
#include <span>
#include <vector>

#include "io/libav.hpp"

namespace framefuse::io {

/// A record that describes a whole stream, such as its display matrix.
struct SideData {
  AVPacketSideDataType type;
  std::vector<std::uint8_t> bytes;
};

std::vector<SideData> stream_side_data(const AVStream& stream);
void add_side_data(AVStream& stream, const SideData& data);
/// Tells an encoder, before it opens, of a record that all its frames have.
void add_side_data(AVCodecContext& encoder, const AVFrameSideData& data);

/// The records that say how to show pictures and stay true after filtering, as streams and frames name them.
struct SideDataKind {
  AVPacketSideDataType of_stream;
  AVFrameSideDataType of_frame;
};
std::span<const SideDataKind> lasting_side_data();

/// Rows and columns that the container says not to show.
struct Crop {
  std::size_t top = 0;
  std::size_t bottom = 0;
  std::size_t left = 0;
  std::size_t right = 0;
};
Crop container_crop(const AVStream& stream);

/// Whether each video stream is only one tile of a picture, as in HEIC.
bool is_tiled(const AVFormatContext& input);

enum class Scan { progressive, top_first, bottom_first };
Scan scan_of(const AVFrame& frame);
void set_scan(AVFrame& frame, Scan scan);

std::int64_t duration_of(const AVFrame& frame);
void set_duration(AVFrame& frame, std::int64_t duration);

/// False where this FFmpeg does not say.
bool is_tagged_premultiplied(const AVFrame& frame);
bool has_exif(const AVFrame& frame);
bool matroska_keeps_rotation();

/// Declares that the decoder's `get_buffer2` may be called from its own threads.
void allow_threaded_allocation(AVCodecContext& decoder);

/// Frees a video encoder. SVT-AV1 1.4 never returns from closing unless it has had a picture.
void free_encoder(AVCodecContext** encoder);
using EncoderPtr = LibavPtr<AVCodecContext, free_encoder>;

/// What an encoder takes; each is empty where it takes anything.
std::vector<AVPixelFormat> pixel_formats_of(const AVCodec& encoder);
std::vector<AVRational> frame_rates_of(const AVCodec& encoder);
std::vector<AVSampleFormat> sample_formats_of(const AVCodec& encoder);
std::vector<int> sample_rates_of(const AVCodec& encoder);

/// The bytes that an AVIOContext hands to its write callback.
#if LIBAVFORMAT_VERSION_MAJOR >= 61
using WrittenBytes = const std::uint8_t*;
#else
using WrittenBytes = std::uint8_t*;
#endif

}  // namespace framefuse::io
