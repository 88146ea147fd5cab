#include "io/media.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "framefuse/error.hpp"
#include "io/pixel_format.hpp"

namespace framefuse::io {

void set_extradata(AVCodecParameters& parameters, std::span<const std::uint8_t> bytes) {
  av_free(parameters.extradata);
  parameters.extradata = static_cast<std::uint8_t*>(av_mallocz(bytes.size() + AV_INPUT_BUFFER_PADDING_SIZE));
  std::ranges::copy(bytes, allocated(parameters.extradata));
  parameters.extradata_size = static_cast<int>(bytes.size());
}

Track::Track(const AVStream& stream)
    : index(stream.index),
      parameters(allocated(avcodec_parameters_alloc())),
      time_base(stream.time_base),
      disposition(stream.disposition),
      tags(stream.metadata),
      side_data(stream_side_data(stream)) {
  check(avcodec_parameters_copy(parameters.get(), stream.codecpar), "Cannot describe a track");
  if ((disposition & AV_DISPOSITION_ATTACHED_PIC) != 0 && stream.attached_pic.size > 0) {
    cover.reset(allocated(av_packet_clone(&stream.attached_pic)));
  }
  // These describe how the input was stored, and would be false in the output.
  for (const char* stale :
       {"encoder", "duration", "bps", "number_of_", "_statistics_", "rotate", "alpha_mode"}) {
    tags.erase_prefix(stale);
  }
}

Track::Track(const Track& other)
    : index(other.index),
      parameters(allocated(avcodec_parameters_alloc())),
      time_base(other.time_base),
      disposition(other.disposition),
      tags(other.tags),
      side_data(other.side_data),
      cover(other.cover ? allocated(av_packet_clone(other.cover.get())) : nullptr) {
  check(avcodec_parameters_copy(parameters.get(), other.parameters.get()), "Cannot describe a track");
}

std::string Track::label() const {
  const char* kind = cover ? "cover art" : av_get_media_type_string(parameters->codec_type);
  std::string details =
      parameters->codec_id == AV_CODEC_ID_NONE ? "unknown" : avcodec_get_name(parameters->codec_id);
  for (const char* key : {"language", "filename"}) {
    if (tags.has(key) && tags.get(key) != "und") details += ", " + tags.get(key);
  }
  return fmt::format("{} track {} ({})", kind != nullptr ? kind : "data", index, details);
}

CodecPtr Track::open_decoder() const {
  const AVCodec* codec = avcodec_find_decoder(parameters->codec_id);
  if (codec == nullptr) throw Error("this FFmpeg cannot decode it");
  CodecPtr decoder = make_codec(codec);
  check(avcodec_parameters_to_context(decoder.get(), parameters.get()), "its decoder does not start");
  decoder->pkt_timebase = time_base;
  check(avcodec_open2(decoder.get(), codec, nullptr), "its decoder does not start");
  return decoder;
}

DeviceStream::DeviceStream(AVMediaType kind, AVCodecID codec, AVRational time_base)
    : context_(allocated(avformat_alloc_context())) {
  capture_libav_log();
  AVStream& added = *allocated(avformat_new_stream(context_.get(), nullptr));
  added.codecpar->codec_type = kind;
  added.codecpar->codec_id = codec;
  added.time_base = time_base;
  added.disposition = AV_DISPOSITION_DEFAULT;
}

Media device_media(const ImageType& type, AVCodecID codec, double rate) {
  Media media(DeviceStream(AVMEDIA_TYPE_VIDEO, codec, live_time_base).stream());
  media.video.parameters->width = type.width;
  media.video.parameters->height = type.height;
  media.container = allocated(av_find_input_format("rawvideo"));
  media.frame_rate = av_d2q(rate, 1'000'000);
  media.matrix = libav_matrix(type.colour.matrix);
  return media;
}

}  // namespace framefuse::io
