#include "io/pixel_format.hpp"

extern "C" {
#include <libswscale/swscale.h>
}

#include <algorithm>
#include <array>
#include <optional>

#include "framefuse/error.hpp"

namespace framefuse::io {
namespace {

const AVPixFmtDescriptor& describe(AVPixelFormat format) {
  const AVPixFmtDescriptor* description = av_pix_fmt_desc_get(format);
  if (description == nullptr) throw Error("The video has no known pixel format.");
  return *description;
}

bool is_jpeg_format(AVPixelFormat format) {
  return std::string_view(describe(format).name).starts_with("yuvj");
}

std::optional<ColourMatrix> tagged_matrix(AVColorSpace tag) {
  switch (tag) {
    case AVCOL_SPC_BT470BG:
    case AVCOL_SPC_SMPTE170M:
      return ColourMatrix::bt601;
    case AVCOL_SPC_BT709:
      return ColourMatrix::bt709;
    case AVCOL_SPC_BT2020_NCL:
      return ColourMatrix::bt2020;
    case AVCOL_SPC_SMPTE240M:
      return ColourMatrix::smpte240m;
    case AVCOL_SPC_FCC:
      return ColourMatrix::fcc;
    default:  // H.273's later ones have no fixed luma weights.
      return tag >= AVCOL_SPC_YCGCO ? std::optional(ColourMatrix::other) : std::nullopt;
  }
}

/// Smaller is better; earlier entries matter more.
auto cost(AVPixelFormat candidate, const FormatTraits& wanted, AVPixelFormat favourite) {
  const FormatTraits has = traits_of(candidate);
  const auto lost = [](int amount) { return std::max(amount, 0); };
  const auto count = [](bool fault) { return fault ? 1 : 0; };
  const int coarser_x = has.chroma_shift_x - wanted.chroma_shift_x;
  const int coarser_y = has.chroma_shift_y - wanted.chroma_shift_y;
  const bool wants_colour = wanted.model != ColourModel::gray;
  return std::array{count(wants_colour && has.model == ColourModel::gray),
                    count(wants_colour && (describe(candidate).flags & AV_PIX_FMT_FLAG_PAL) != 0),
                    count(wanted.alpha && !has.alpha),
                    lost(wanted.depth - has.depth),
                    count(has.model != wanted.model),
                    count(!wants_colour && has.model == ColourModel::rgb),
                    lost(coarser_x) + lost(coarser_y),
                    count(has.alpha && !wanted.alpha),
                    has.depth,
                    -coarser_x - coarser_y,
                    count(candidate != favourite),
                    count(kernel_format(candidate) == nullptr),
                    count(is_jpeg_format(candidate)),
                    count(has.model == ColourModel::yuv && av_pix_fmt_count_planes(candidate) < 3)};
}

}  // namespace

const PixelFormat* kernel_format(AVPixelFormat format) {
  std::string name = describe(format).name;
  if (name.ends_with("le")) name.resize(name.size() - 2);
  if (is_jpeg_format(format)) name.erase(3, 1);
  return find_pixel_format(name);
}

AVPixelFormat libav_format(const PixelFormat& format) {
  return av_get_pix_fmt((format.depth > 8 ? format.name + "le" : format.name).c_str());
}

std::vector<AVPixelFormat> shared_formats() {
  std::vector<AVPixelFormat> formats;
  for (const PixelFormat& format : pixel_formats()) formats.push_back(libav_format(format));
  std::erase(formats, AV_PIX_FMT_NONE);
  return formats;
}

FormatTraits traits_of(AVPixelFormat format) {
  const AVPixFmtDescriptor& description = describe(format);
  FormatTraits traits{.depth = description.comp[0].depth,
                      .chroma_shift_x = description.log2_chroma_w,
                      .chroma_shift_y = description.log2_chroma_h,
                      .alpha = (description.flags & AV_PIX_FMT_FLAG_ALPHA) != 0};
  if ((description.flags & AV_PIX_FMT_FLAG_BAYER) != 0) traits.depth = av_get_bits_per_pixel(&description);
  if ((description.flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) != 0 ||
      std::string_view(description.name).starts_with("xyz")) {
    traits.model = ColourModel::rgb;
  } else if (description.nb_components <= 2) {
    traits.model = ColourModel::gray;
    // Where gray must become YUV, the least chroma will do.
    traits.chroma_shift_x = traits.chroma_shift_y = 1;
  }
  return traits;
}

AVPixelFormat closest_format(std::span<const AVPixelFormat> candidates, const FormatTraits& wanted,
                             AVPixelFormat favourite) {
  if (candidates.empty()) throw ConfigError("The encoder takes no pictures from main memory.");
  return std::ranges::min(candidates, {},
                          [&](AVPixelFormat format) { return cost(format, wanted, favourite); });
}

const PixelFormat& working_format(AVPixelFormat format, bool keep_alpha) {
  if (const PixelFormat* same = kernel_format(format)) return *same;
  std::vector<AVPixelFormat> candidates = shared_formats();
  std::erase_if(candidates, [](AVPixelFormat candidate) {
    return sws_isSupportedInput(candidate) == 0 || sws_isSupportedOutput(candidate) == 0;
  });
  FormatTraits wanted = traits_of(format);
  wanted.alpha = wanted.alpha && keep_alpha;
  return *kernel_format(closest_format(candidates, wanted, av_pix_fmt_swap_endianness(format)));
}

ColourMatrix assumed_matrix(int width, int height) {
  const bool high_definition = std::max(width, height) >= 1280 || std::min(width, height) > 576;
  return high_definition ? ColourMatrix::bt709 : ColourMatrix::bt601;
}

Colour colour_of(const AVFrame& frame, Colour assumed) {
  const auto format = static_cast<AVPixelFormat>(frame.format);
  const ColourModel model = traits_of(format).model;
  Colour colour = assumed;
  colour.matrix = tagged_matrix(frame.colorspace).value_or(assumed.matrix);
  colour.full_range = model == ColourModel::rgb || is_jpeg_format(format) ||
                      frame.color_range == AVCOL_RANGE_JPEG ||
                      (model == ColourModel::gray && frame.color_range != AVCOL_RANGE_MPEG);
  if (frame.chroma_location > AVCHROMA_LOC_UNSPECIFIED && frame.chroma_location <= AVCHROMA_LOC_BOTTOM) {
    colour.chroma_position = static_cast<ChromaPosition>(frame.chroma_location - AVCHROMA_LOC_LEFT);
  }
  return colour;
}

Colour colour_of(const AVFrame& frame) {
  return colour_of(frame, {.matrix = assumed_matrix(frame.width, frame.height)});
}

AVColorSpace libav_matrix(ColourMatrix matrix) {
  static constexpr std::array tags{AVCOL_SPC_SMPTE170M, AVCOL_SPC_BT709, AVCOL_SPC_BT2020_NCL,
                                   AVCOL_SPC_SMPTE240M, AVCOL_SPC_FCC,   AVCOL_SPC_UNSPECIFIED};
  return tags.at(static_cast<std::size_t>(matrix));
}

AVChromaLocation libav_position(ChromaPosition position) {
  return static_cast<AVChromaLocation>(AVCHROMA_LOC_LEFT + static_cast<int>(position));
}

bool has_transparency(const AVFrame& frame) {
  const AVPixFmtDescriptor& description = describe(static_cast<AVPixelFormat>(frame.format));
  if ((description.flags & AV_PIX_FMT_FLAG_ALPHA) == 0) return false;
  const AVComponentDescriptor& alpha = description.comp[description.nb_components - 1];
  if (alpha.depth != 8) return true;
  const bool indexed = (description.flags & AV_PIX_FMT_FLAG_PAL) != 0;
  for (std::ptrdiff_t y = 0; y < frame.height; ++y) {
    const std::uint8_t* row = frame.data[alpha.plane] + y * frame.linesize[alpha.plane] + alpha.offset;
    for (std::ptrdiff_t x = 0; x < frame.width; ++x) {
      const std::ptrdiff_t sample = row[x * alpha.step];
      if ((indexed ? frame.data[1][sample * 4 + 3] : sample) != 255) return true;
    }
  }
  return false;
}

}  // namespace framefuse::io
