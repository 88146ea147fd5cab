#include "io/encode/output_picture.hpp"

extern "C" {
#include <libswscale/swscale.h>
}

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "framefuse/error.hpp"
#include "io/encode/encoder_options.hpp"
#include "io/pixel_format.hpp"
#include "kernels/nearest_name.hpp"

namespace framefuse::io {
namespace {

/// Their own stream can say that it has full range.
constexpr const char* codecs_with_range = "h264,hevc,vp9,av1";

bool is_codec(const AVCodec& encoder, const char* names) {
  return is_one_of(avcodec_get_name(encoder.id), names);
}

bool is_lossless(const AVCodec& encoder, const std::vector<LibraryOption>& options) {
  if (is_codec(encoder, "wrapped_avframe") ||
      (avcodec_descriptor_get(encoder.id)->props & AV_CODEC_PROP_LOSSY) == 0)
    return true;
  return std::ranges::any_of(options, [](const LibraryOption& option) {
    return (is_one_of(option.key.c_str(), "crf,qp") && option.value == "0") || asks_for_lossless(option) ||
           (option.key.ends_with("-params") && option.value.find("lossless=1") != std::string::npos);
  });
}

/// VP8 and VP9 keep alpha beside the picture, for which only Matroska has room.
bool has_room_for_alpha(const AVCodec& encoder, const Muxer& muxer) {
  return !is_codec(encoder, "vp8,vp9") || muxer.is("matroska,webm");
}

std::vector<AVPixelFormat> usable_formats(const AVCodec& encoder, const Muxer& muxer, int width) {
  std::vector<AVPixelFormat> formats = pixel_formats_of(encoder);
  if (formats.empty()) formats = shared_formats();
  const bool raw = encoder.id == AV_CODEC_ID_RAWVIDEO;
  std::erase_if(formats, [&](AVPixelFormat format) {
    const char* name = av_get_pix_fmt_name(format);
    if (muxer.is("yuv4mpegpipe")) {
      // FFmpeg's muxer cuts the last sample of such a chroma row in half.
      if (width % 2 != 0 && traits_of(format).depth > 8 && traits_of(format).chroma_shift_x != 0) return true;
      const std::string_view text = name;
      return !(text.starts_with("yuv4") || text == "yuva444p" ||
               is_one_of(name, "gray,gray9le,gray10le,gray12le,gray16le"));
    }
    if (raw && muxer.is("nut")) return avcodec_pix_fmt_to_codec_tag(format) == 0;
    if (raw && muxer.is("matroska"))
      return !is_one_of(name, "yuv420p,yuv422p,yuv444p,nv12,yuyv422,uyvy422,gray");
    if (raw && muxer.is("avi"))
      return !is_one_of(name, "yuv420p,yuv422p,yuv444p,nv12,yuyv422,uyvy422,gray,bgr24,bgra");
    if (raw && muxer.is("mov")) return !is_one_of(name, "uyvy422,rgb24,rgba");
    if (encoder.id == AV_CODEC_ID_TIFF && traits_of(format).model == ColourModel::yuv)
      return true;  // Few read it.
    if (encoder.id == AV_CODEC_ID_GIF) return format != AV_PIX_FMT_PAL8;
    if (is_codec(encoder, "vp8,vp9") && traits_of(format).alpha)
      return format != AV_PIX_FMT_YUVA420P || !has_room_for_alpha(encoder, muxer);
    if (is_codec(encoder, "hevc") && traits_of(format).alpha) return true;  // Few builds of x265 have it.
    return kernel_format(format) == nullptr && format != AV_PIX_FMT_PAL8 &&
           sws_isSupportedOutput(format) == 0;
  });
  return formats;
}

/// FFV1 holds floats only in a version that is experimental, which the user has to allow.
std::vector<AVPixelFormat> without_experiments(std::vector<AVPixelFormat> formats, const AVCodec& encoder,
                                               const std::vector<LibraryOption>& options) {
  const bool allowed = std::ranges::any_of(options, [](const LibraryOption& option) {
    return option.key == "strict" && (option.value == "experimental" || option.value == "-2");
  });
  if (encoder.id != AV_CODEC_ID_FFV1 || allowed) return formats;
  std::erase_if(formats, [](AVPixelFormat format) {
    return (av_pix_fmt_desc_get(format)->flags & AV_PIX_FMT_FLAG_FLOAT) != 0;
  });
  return formats;
}

AVPixelFormat named_format(const std::string& name, const std::vector<AVPixelFormat>& usable,
                           const AVCodec& encoder) {
  const AVPixelFormat format = av_get_pix_fmt(name.c_str());
  std::vector<std::string> names;
  for (const AVPixelFormat candidate : usable) {
    const PixelFormat* known = kernel_format(candidate);
    if (candidate == format || (known != nullptr && libav_format(*known) == format)) return format;
    names.emplace_back(av_get_pix_fmt_name(candidate));
  }
  throw ConfigError(fmt::format("output.pixel_format: {} cannot write \"{}\" here; it takes {}.{}",
                                encoder.name, name, fmt::join(names, ", "), did_you_mean(name, names)));
}

FormatTraits wanted_traits(const VideoSource& source, bool needs_colour, const AVCodec& encoder,
                           const Muxer& muxer, bool lossless) {
  const VideoInfo& info = source.info();
  FormatTraits wanted = traits_of(libav_format(*info.type.format));
  if (info.orientation.transpose && wanted.chroma_shift_x != wanted.chroma_shift_y) {
    wanted.chroma_shift_x = wanted.chroma_shift_y = 0;  // Nothing common is 4:2:2 on its side.
  }
  // Alpha that the first picture does not use is kept only where it costs no compatibility.
  if (!lossless && !muxer.is("webm")) wanted.alpha = source.media().transparent;
  if (needs_colour && wanted.model == ColourModel::gray)
    wanted = {ColourModel::yuv, wanted.depth, 0, 0, wanted.alpha};
  if (lossless || !is_codec(encoder, "h264,hevc,vp9,av1,mpeg2video")) return wanted;
  // Browsers and televisions play 4:2:0 of 8 or 10 bits, and little else.
  const bool for_browsers = wanted.depth == 8 && (muxer.is_quicktime_family() || muxer.is("webm,flv"));
  if (for_browsers || info.type.format->model != ColourModel::yuv) {
    wanted = {ColourModel::yuv, std::min(wanted.depth, 10), 1, 1, wanted.alpha};
  }
  return wanted;
}

/// Follows the chroma samples through the turn, and centres them on an axis where they are averaged.
ChromaPosition chroma_position(const VideoInfo& info, const PixelFormat& output) {
  using enum ChromaPosition;
  const PixelFormat& input = *info.type.format;
  const ChromaPosition was = info.type.colour.chroma_position;
  struct Axis {
    int place;  // 0 with the first luma sample, 1 between the two, 2 with the second.
    int shift;
  };
  Axis x{was == left || was == top_left || was == bottom_left ? 0 : 1, input.chroma_shift_x};
  Axis y{was == top_left || was == top ? 0 : (was == left || was == center ? 1 : 2), input.chroma_shift_y};
  if (info.orientation.flip_x) x.place = 2 - x.place;
  if (info.orientation.flip_y) y.place = 2 - y.place;
  if (info.orientation.transpose) std::swap(x, y);
  if (output.chroma_shift_x > x.shift) x.place = 1;
  if (output.chroma_shift_y > y.shift) y.place = 1;
  // There is no tag for the right-hand side; the centre is nearest.
  return (x.place == 0 ? std::array{top_left, left, bottom_left} : std::array{top, center, bottom})
      .at(y.place);
}

/// What an output can tell a player of its samples.
struct ColourTags {
  bool matrix = false;
  bool range = false;
};

ColourTags colour_tags(const AVCodec& encoder, const Muxer& muxer, const std::vector<SideData>& side_data) {
  const bool has_both = muxer.is("matroska,webm,null");
  // An ICC profile takes the place of the `colr` box's tags, and QuickTime's box has no range.
  const bool has_box =
      muxer.is("mp4,mov") && std::ranges::count(side_data, AV_PKT_DATA_ICC_PROFILE, &SideData::type) == 0;
  const bool container_has_range = has_both || muxer.is("yuv4mpegpipe") || (has_box && muxer.is("mp4"));
  const bool decoder_ignores_it = is_codec(encoder, "png,apng,magicyuv");
  return {.matrix = tags_its_colour(encoder) || has_both || has_box,
          .range = is_codec(encoder, codecs_with_range) || (container_has_range && !decoder_ignores_it)};
}

std::string lost_tag(std::string_view tag, const Muxer& muxer) {
  return fmt::format("the {} tag: {} has none", tag, muxer.format().name);
}

/// A lossless output keeps its code values, unless players would show them in the wrong range.
void choose_lossless_colour(OutputPicture& picture, ColourTags tags, const Muxer& muxer) {
  Colour& colour = picture.type.colour;
  const bool gray = picture.type.format->model == ColourModel::gray;
  const ColourMatrix assumed = assumed_matrix(picture.type.width, picture.type.height);
  if (!tags.range && colour.full_range != gray) {
    if (muxer.is("rawvideo")) {  // Its reader has to be told everything anyway.
      picture.left_out.push_back(lost_tag("range", muxer));
    } else {
      colour.full_range = gray;
      picture.left_out.push_back(fmt::format(
          "the exact samples: this output has no range tag, so they become {} range; FFV1 in .mkv and .y4m "
          "keep them",
          gray ? "full" : "limited"));
    }
  }
  if (!tags.matrix && !gray && colour.matrix != assumed)
    picture.left_out.push_back(lost_tag("colour matrix", muxer));
}

/// After `choose_side_data`.
void choose_colour(OutputPicture& picture, const VideoSource& source, const AVCodec& encoder,
                   const Muxer& muxer) {
  const VideoInfo& info = source.info();
  ImageType& type = picture.type;
  Colour& colour = type.colour;
  const ColourModel from = info.type.format->model;
  const ColourModel to = type.format->model;
  colour.chroma_position = chroma_position(info, *type.format);
  colour.premultiplied = type.format->has_alpha() && always_premultiplies(encoder.id);
  if (to == ColourModel::rgb) {
    colour.full_range = true;
    picture.matrix_tag = AVCOL_SPC_RGB;
    return;
  }
  const ColourMatrix assumed = assumed_matrix(type.width, type.height);
  if (from != ColourModel::yuv) colour.matrix = assumed;
  if (from == ColourModel::rgb) colour.full_range = to == ColourModel::gray;

  const ColourTags tags = colour_tags(encoder, muxer, picture.side_data);
  if (is_codec(encoder, "mjpeg,ljpeg,amv")) {
    colour.matrix = ColourMatrix::bt601;
    colour.full_range = true;
  } else if (is_codec(encoder, "webp,vp8,speedhq")) {
    colour.matrix = ColourMatrix::bt601;
    colour.full_range = false;
  } else if (is_codec(encoder, "dirac")) {  // Its stream says BT.709 for nearly every tag, and for none.
    colour.matrix = ColourMatrix::bt709;
    colour.full_range = false;
  } else if (to == ColourModel::gray && muxer.is("image2pipe,apng")) {
    colour.full_range = true;
  } else if (!picture.lossless) {
    if (!tags.matrix) colour.matrix = assumed;
    if (!is_codec(encoder, codecs_with_range)) colour.full_range = to == ColourModel::gray;
  } else {
    choose_lossless_colour(picture, tags, muxer);
  }
  if (std::string_view(av_get_pix_fmt_name(picture.encoded)).starts_with("yuvj") &&
      !is_codec(encoder, "mjpeg,amv")) {
    colour.full_range = true;
  }
  if (to == ColourModel::gray) return;

  // Untagged video stays untagged, so that each player guesses as before, unless turning changes the guess:
  // some take anything above 576 rows for high definition.
  const AVColorSpace was = source.media().matrix;
  const bool guess_changes =
      was == AVCOL_SPC_UNSPECIFIED && info.orientation.transpose && assumed == ColourMatrix::bt601;
  const bool keeps_tag = from == ColourModel::yuv && colour.matrix == info.type.colour.matrix &&
                         was != AVCOL_SPC_RGB && was != AVCOL_SPC_RESERVED && !guess_changes;
  picture.matrix_tag = keeps_tag ? was : libav_matrix(colour.matrix);
}

/// An ICC profile is for gray or for colour, and readers refuse the wrong kind.
bool profile_fits(const SideData& profile, const PixelFormat& format) {
  constexpr std::size_t space_at = 16;
  const std::string_view space = format.model == ColourModel::gray ? "GRAY" : "RGB ";
  return profile.bytes.size() >= space_at + space.size() &&
         std::equal(space.begin(), space.end(), &profile.bytes[space_at]);
}

bool holds_record(AVPacketSideDataType type, const AVCodec& encoder, const Muxer& muxer) {
  if (muxer.is_quicktime_family() || muxer.is("null")) return true;
  if (type == AV_PKT_DATA_ICC_PROFILE) return is_codec(encoder, "png,apng,mjpeg");
  if (muxer.is("matroska,webm")) return type != AV_PKT_DATA_DISPLAYMATRIX || matroska_keeps_rotation();
  return (type == AV_PKT_DATA_MASTERING_DISPLAY_METADATA || type == AV_PKT_DATA_CONTENT_LIGHT_LEVEL) &&
         is_one_of(encoder.name, "libx265");
}

std::string lost_record(const SideData& data) {
  return fmt::format("{}: this output cannot hold it", av_packet_side_data_name(data.type));
}

void choose_side_data(OutputPicture& picture, const Media& media, const AVCodec& encoder,
                      const Muxer& muxer) {
  for (const SideData& data : media.video.side_data) {
    if (holds_record(data.type, encoder, muxer) &&
        (data.type != AV_PKT_DATA_ICC_PROFILE || profile_fits(data, *picture.type.format))) {
      picture.side_data.push_back(data);
    } else {
      picture.left_out.push_back(lost_record(data));
    }
  }
}

}  // namespace

bool tags_its_colour(const AVCodec& encoder) {
  return is_codec(encoder, "h264,hevc,vp9,av1,mpeg2video,prores");
}

std::vector<std::string> lost_in_remuxing(const Track& video, const AVCodec& codec, const Muxer& muxer) {
  std::vector<std::string> lost;
  const auto lasting = lasting_side_data();
  for (const SideData& data : video.side_data) {
    const bool is_seen = data.type == AV_PKT_DATA_DISPLAYMATRIX ||
                         std::ranges::count(lasting, data.type, &SideDataKind::of_stream) > 0;
    if (is_seen && !holds_record(data.type, codec, muxer)) lost.push_back(lost_record(data));
  }
  const AVCodecParameters& coded = *video.parameters;
  const FormatTraits traits = traits_of(static_cast<AVPixelFormat>(coded.format));
  if (traits.alpha && !has_room_for_alpha(codec, muxer) && !muxer.is("null"))
    lost.push_back(fmt::format("transparency: {} has no room for it", muxer.format().name));
  if (traits.model == ColourModel::rgb || is_codec(codec, "mjpeg,ljpeg,amv,webp,vp8")) return lost;

  const ColourTags tags = colour_tags(codec, muxer, video.side_data);
  const bool gray = traits.model == ColourModel::gray;
  if (!tags.range && (coded.color_range == AVCOL_RANGE_JPEG) != gray)
    lost.push_back(lost_tag("range", muxer));
  const FramePtr picture = make_frame();
  picture->format = coded.format;
  picture->width = coded.width;
  picture->height = coded.height;
  picture->colorspace = coded.color_space;
  if (!tags.matrix && !gray && colour_of(*picture).matrix != assumed_matrix(coded.width, coded.height))
    lost.push_back(lost_tag("colour matrix", muxer));
  return lost;
}

OutputPicture choose_picture(const OutputSettings& settings, const VideoSource& source, bool needs_colour,
                             const AVCodec& encoder, const std::vector<LibraryOption>& options,
                             const Muxer& muxer) {
  const VideoInfo& info = source.info();
  const bool lossless = is_lossless(encoder, options);
  const FormatTraits wanted = wanted_traits(source, needs_colour, encoder, muxer, lossless);
  const std::vector<AVPixelFormat> usable =
      usable_formats(encoder, muxer, info.orientation.transpose ? info.type.height : info.type.width);

  OutputPicture picture;
  picture.lossless = lossless;
  picture.encoded = settings.pixel_format.empty()
                        ? closest_format(without_experiments(usable, encoder, options), wanted,
                                         libav_format(*info.type.format))
                        : named_format(settings.pixel_format, usable, encoder);
  picture.type = info.type;
  picture.type.format =
      picture.encoded == AV_PIX_FMT_PAL8 ? find_pixel_format("bgra") : &working_format(picture.encoded, true);
  if (info.orientation.transpose) std::swap(picture.type.width, picture.type.height);
  choose_side_data(picture, source.media(), encoder, muxer);
  choose_colour(picture, source, encoder, muxer);

  const FormatTraits got = traits_of(picture.encoded);
  const char* name = av_get_pix_fmt_name(picture.encoded);
  if (source.media().transparent && !got.alpha)
    picture.left_out.push_back(fmt::format("transparency: {} has none", name));
  if (got.depth < info.type.format->depth) {
    picture.left_out.push_back(
        fmt::format("{}-bit depth: {} has {} bits", info.type.format->depth, name, got.depth));
  }
  return picture;
}

}  // namespace framefuse::io
