#include "io/encode/output_format.hpp"

#include <fmt/format.h>

#include "framefuse/error.hpp"
#include "io/media_names.hpp"
#include "kernels/nearest_name.hpp"

namespace framefuse::io {
namespace {

std::vector<std::string> split_at_commas(std::string_view list) {
  std::vector<std::string> parts;
  while (!list.empty()) {
    parts.emplace_back(list.substr(0, list.find(',')));
    list.remove_prefix(std::min(list.size(), parts.back().size() + 1));
  }
  return parts;
}

bool holds_video(const AVOutputFormat& format) {
  return format.video_codec != AV_CODEC_ID_NONE &&
         !is_one_of(format.name, "mp3,flac,aiff");  // Only cover art.
}

[[noreturn]] void refuse_container(const OutputSettings& settings, const std::string& extension) {
  std::vector<std::string> names;
  std::vector<std::string> extensions{".mp4", ".mov", ".mkv", ".webm", ".png", ".jpg"};  // These win a tie.
  void* cursor = nullptr;
  while (const AVOutputFormat* format = av_muxer_iterate(&cursor)) {
    if (!holds_video(*format)) continue;
    names.emplace_back(format->name);
    if (format->extensions == nullptr) continue;
    for (const std::string& known : split_at_commas(format->extensions)) extensions.push_back('.' + known);
  }
  if (!settings.format.empty()) {
    throw ConfigError(fmt::format("output.format: there is no video format \"{}\".{}", settings.format,
                                  did_you_mean(settings.format, names)));
  }
  throw ConfigError(
      fmt::format("Cannot tell a video format from the name \"{}\": end it in .mp4, .mkv, .png or the "
                  "like, or set output.format.{}",
                  settings.path, extension.empty() ? "" : did_you_mean(extension, extensions)));
}

const AVCodec& named_encoder(const std::string& name) {
  const AVCodec* encoder = avcodec_find_encoder_by_name(name.c_str());
  if (const AVCodecDescriptor* codec = avcodec_descriptor_get_by_name(name == "h265" ? "hevc" : name.c_str());
      encoder == nullptr && codec != nullptr) {
    encoder = codec->id == AV_CODEC_ID_AV1 ? first_encoder("libsvtav1,libaom-av1") : nullptr;
    if (encoder == nullptr) encoder = avcodec_find_encoder(codec->id);
  }
  if (encoder != nullptr && encoder->type == AVMEDIA_TYPE_VIDEO) return *encoder;
  if (name == "copy")
    throw ConfigError("output.codec: filtered video has to be encoded; ffv1 loses nothing.");
  std::vector<std::string> names;
  void* cursor = nullptr;
  while (const AVCodec* codec = av_codec_iterate(&cursor)) {
    if (av_codec_is_encoder(codec) == 0 || codec->type != AVMEDIA_TYPE_VIDEO) continue;
    names.emplace_back(codec->name);
    names.emplace_back(avcodec_get_name(codec->id));
  }
  throw ConfigError(fmt::format("output.codec: this FFmpeg has no video encoder \"{}\".{}", name,
                                did_you_mean(name, names)));
}

/// Encoders in order of preference; empty for the container's own default.
std::string preferred_encoders(const Muxer& muxer, const Media& media, const PixelFormat& source) {
  const AVCodecID was = media.video.parameters->codec_id;
  const bool same = same_container(muxer, media);
  // Masters for editing stay masters.
  if (muxer.is("mov") && (was == AV_CODEC_ID_PRORES || media.transparent)) return "prores_ks";
  if (same && muxer.is("matroska,avi,mov") &&
      is_one_of(avcodec_get_name(was), "ffv1,huffyuv,ffvhuff,utvideo,qtrle")) {
    return avcodec_get_name(was);
  }
  if (muxer.is("matroska,avi") && media.transparent) {
    return muxer.is("matroska") && (was == AV_CODEC_ID_VP9 || was == AV_CODEC_ID_VP8) ? "libvpx-vp9,ffv1"
                                                                                      : "ffv1";
  }
  if (muxer.is("webm")) return "libvpx-vp9,libsvtav1,libaom-av1,libvpx";
  if (muxer.is("nut")) return "rawvideo";
  if (!muxer.is_quicktime_family() && !muxer.is("matroska,mpegts,avi,flv,rtsp")) return "";
  // HEVC is what players expect of 10 bits, but x265 has no interlacing and takes no tiny pictures.
  constexpr int smallest_hevc_side = 64;
  const bool hevc =
      source.depth > 8 && media.scan == Scan::progressive && muxer.is("mp4,mov,matroska,mpegts") &&
      std::min(media.video.parameters->width, media.video.parameters->height) >= smallest_hevc_side;
  return fmt::format("{}libx264,libopenh264,{}", hevc ? "libx265," : "", muxer.is("flv") ? "flv" : "mpeg4");
}

/// libav's first WebP encoder gathers all pictures into one animation.
const AVCodec& fitted_to(const AVOutputFormat& container, const AVCodec& encoder) {
  const bool for_webp_pictures = encoder.id == AV_CODEC_ID_WEBP && holds_one_picture(container);
  const AVCodec* one_by_one = for_webp_pictures ? first_encoder("libwebp") : nullptr;
  return one_by_one != nullptr ? *one_by_one : encoder;
}

}  // namespace

// libav can rule a codec out for most containers, but lets these take what nothing plays.
bool container_takes(const Muxer& muxer, AVCodecID codec) {
  const char* name = avcodec_get_name(codec);
  if (muxer.is("mpegts")) return is_one_of(name, "h264,hevc,vvc,mpeg1video,mpeg2video,mpeg4,dirac");
  if (muxer.is("flv") && codec == AV_CODEC_ID_MPEG4) return false;  // libav frames it as H.264.
  if (muxer.is("webm")) return is_one_of(name, "vp8,vp9,av1");
  if (muxer.is("yuv4mpegpipe")) return is_one_of(name, "wrapped_avframe,rawvideo");
  if (muxer.is("gif,apng,webp,h264,hevc")) return codec == muxer.format().video_codec;
  return muxer.is("matroska") || muxer.format().codec_tag == nullptr || codec == AV_CODEC_ID_RAWVIDEO ||
         avformat_query_codec(&muxer.format(), codec, FF_COMPLIANCE_EXPERIMENTAL) != 0;
}

const AVOutputFormat& choose_container(const OutputSettings& settings, const Media& media) {
  const std::string path = Destination::without_file_scheme(settings.path);
  const std::string extension =
      std::filesystem::path(is_url(path) ? path.substr(0, path.find('?')) : path).extension();
  std::string name = settings.format == "y4m" ? "yuv4mpegpipe" : settings.format;
  if (settings.path == "null" || (name.empty() && path == "/dev/null")) name = "null";
  const bool animated_png =
      media.video.parameters->codec_id == AV_CODEC_ID_APNG && !NumberedName::parse(path);
  if (name.empty() && animated_png && is_one_of(extension.c_str(), ".png")) name = "apng";
  if (name.empty() && !media.still && NumberedName::parse(path) && is_one_of(extension.c_str(), ".webp"))
    name = "image2";
  if (name.empty() && settings.path == "-") name = "matroska";
  if (name.empty() && is_url(path)) {
    const std::string scheme = path.substr(0, path.find(':'));
    if (is_one_of(scheme.c_str(), "rtmp,rtmps")) name = "flv";
    if (is_one_of(scheme.c_str(), "udp,tcp,srt")) name = "mpegts";
    if (scheme == "rtsp") name = "rtsp";
  }
  const AVOutputFormat* format = name.empty() ? nullptr : av_guess_format(name.c_str(), nullptr, nullptr);
  // A format may also go by its extension, as in "mkv".
  if (format == nullptr)
    format = av_guess_format(nullptr, (name.empty() ? extension : '.' + name).c_str(), nullptr);
  if (format == nullptr || !holds_video(*format)) refuse_container(settings, extension);
  if (is_one_of(format->name, "image2")) return *allocated(av_guess_format("image2pipe", nullptr, nullptr));
  if ((format->flags & AVFMT_NOFILE) != 0 && name != "null" && !is_url(path)) {
    throw ConfigError(fmt::format("Cannot write \"{}\": the {} format is not one file.", path, format->name));
  }
  return *format;
}

bool holds_one_picture(const AVOutputFormat& container) { return is_one_of(container.name, "image2pipe"); }

const AVCodec* first_encoder(std::string_view names) {
  for (const std::string& name : split_at_commas(names)) {
    if (const AVCodec* encoder = avcodec_find_encoder_by_name(name.c_str())) return encoder;
  }
  return nullptr;
}

bool same_container(const Muxer& muxer, const Media& media) { return muxer.is(media.container->name); }

const AVCodec& choose_encoder(const OutputSettings& settings, const Muxer& muxer, const Media& media,
                              const PixelFormat& source) {
  const AVOutputFormat& format = muxer.format();
  if (!settings.codec.empty()) {
    const AVCodec& encoder = named_encoder(settings.codec);
    if (!container_takes(muxer, encoder.id)) {
      throw ConfigError(
          fmt::format("output.codec: the {} format cannot hold {}; .mkv holds nearly every codec.",
                      format.name, avcodec_get_name(encoder.id)));
    }
    if (is_one_of(encoder.name, "msrle,smc")) {
      throw ConfigError(
          fmt::format("output.codec: {} keeps one palette, and framefuse makes one for each frame. Choose "
                      "qtrle, png or gif.",
                      encoder.name));
    }
    // Lossless JPEG is JPEG too.
    const char* kind =
        encoder.id == AV_CODEC_ID_LJPEG && !settings.path.ends_with(".ljpg") ? "mjpeg" : encoder.name;
    if (holds_one_picture(format) && settings.format.empty() && !is_codec_of_picture(kind, settings.path)) {
      throw ConfigError(fmt::format("output.codec: a picture named \"{}\" cannot hold {}.", settings.path,
                                    avcodec_get_name(encoder.id)));
    }
    if (!muxer.is("yuv4mpegpipe")) return fitted_to(format, encoder);
  }
  if (const AVCodec* encoder = first_encoder(preferred_encoders(muxer, media, source))) return *encoder;
  // The codec of a picture goes by its extension, for which `format` may stand in.
  const std::string name = settings.format.empty() || settings.format.starts_with("image2")
                               ? settings.path
                               : '.' + settings.format;
  const AVCodecID codec = av_guess_codec(&format, nullptr, name.c_str(), nullptr, AVMEDIA_TYPE_VIDEO);
  if (const AVCodec* encoder = avcodec_find_encoder(codec)) return fitted_to(format, *encoder);
  throw ConfigError(
      fmt::format("This FFmpeg has no {} encoder; name another in output.codec.", avcodec_get_name(codec)));
}

}  // namespace framefuse::io
