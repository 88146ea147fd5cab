#include "io/media_names.hpp"

#include <algorithm>
#include <cstring>

#include "io/libav_versions.hpp"

namespace framefuse::io {
namespace {

// libav's own lists would not do: they lack .ts and .mpg, and have sound, subtitles and text.
constexpr const char* videos =
    "264,265,3g2,3gp,apng,asf,avi,divx,dv,f4v,flv,gif,h264,h265,hevc,ivf,m1v,m2t,m2ts,m2v,m4v,mjpeg,mjpg,mkv,"
    "mod,mov,mp4,mpe,mpeg,mpg,mts,mxf,nut,ogv,qt,rm,rmvb,tod,ts,vob,webm,wmv,wtv,y4m";
constexpr const char* pictures =
    "avif,bmp,dpx,exr,heic,heif,j2k,jfif,jp2,jpe,jpeg,jpg,jxl,pam,pbm,pcx,pfm,pgm,png,ppm,qoi,sgi,tga,tif,"
    "tiff,webp";

AVCodecID codec_of_picture(const std::filesystem::path& picture) {
  const AVOutputFormat* muxer = av_guess_format(nullptr, picture.extension().c_str(), nullptr);
  if (muxer == nullptr) return AV_CODEC_ID_NONE;
  return av_guess_codec(muxer, nullptr, picture.c_str(), nullptr, AVMEDIA_TYPE_VIDEO);
}

bool has_option(const AVClass* of, const std::string& key, int search_flags = 0) {
  return of != nullptr &&
         av_opt_find(static_cast<void*>(&of), key.c_str(), nullptr, AV_OPT_FLAG_ENCODING_PARAM,
                     search_flags | AV_OPT_SEARCH_FAKE_OBJ) != nullptr;
}

}  // namespace

MediaKind media_kind(const std::filesystem::path& path) {
  if (av_match_ext(path.c_str(), videos) != 0) return MediaKind::video;
  return av_match_ext(path.c_str(), pictures) != 0 ? MediaKind::picture : MediaKind::other;
}

std::string extension_for(const std::string& format, const std::string& present) {
  const AVOutputFormat* muxer = av_guess_format(format.c_str(), nullptr, nullptr);
  if (muxer == nullptr) return names_a_container(format) ? format : present;  // Such as "mkv".
  if (muxer->extensions == nullptr || is_one_of(present.c_str(), muxer->extensions)) return present;
  return {muxer->extensions, std::strcspn(muxer->extensions, ",")};
}

bool names_a_container(const std::string& extension) {
  const AVOutputFormat* muxer = av_guess_format(nullptr, ('.' + extension).c_str(), nullptr);
  return muxer != nullptr && muxer->video_codec != AV_CODEC_ID_NONE;
}

bool is_codec_of_picture(const std::string& codec, const std::filesystem::path& picture) {
  const AVCodecID held = codec_of_picture(picture);
  const AVCodec* encoder = avcodec_find_encoder_by_name(codec.c_str());
  return encoder != nullptr ? encoder->id == held : codec == avcodec_get_name(held);
}

bool is_pixel_format_of_picture(const std::string& name, const std::filesystem::path& picture) {
  const AVCodec* encoder = avcodec_find_encoder(codec_of_picture(picture));
  const AVPixelFormat format = av_get_pix_fmt(name.c_str());
  if (encoder == nullptr || format == AV_PIX_FMT_NONE) return true;  // The job names the mistake.
  return std::ranges::count(pixel_formats_of(*encoder), format) > 0;
}

bool is_only_for_video(const std::string& key, const std::filesystem::path& picture) {
  const AVCodec* encoder = avcodec_find_encoder(codec_of_picture(picture));
  // Every encoder has these, and a video's values would spoil a picture.
  if (is_one_of(key.c_str(), "b,b:v,maxrate,minrate,bufsize,profile,profile:v,level")) return true;
  if (encoder == nullptr || has_option(encoder->priv_class, key) || has_option(avcodec_get_class(), key) ||
      is_one_of(key.c_str(), "q,qscale"))
    return false;
  return has_option(avcodec_get_class(), key, AV_OPT_SEARCH_CHILDREN) ||
         has_option(avformat_get_class(), key, AV_OPT_SEARCH_CHILDREN);
}

}  // namespace framefuse::io
