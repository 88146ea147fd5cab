#include "io/media.hpp"

#include <fmt/format.h>

#include "framefuse/error.hpp"

namespace framefuse::io {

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

}  // namespace framefuse::io
