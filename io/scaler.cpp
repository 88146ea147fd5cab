#include "io/scaler.hpp"

extern "C" {
#include <libavutil/imgutils.h>
#include <libswscale/swscale.h>
}

#include <fmt/format.h>

#include "io/libav_versions.hpp"
#include "io/pixel_format.hpp"

namespace framefuse::io {
namespace {

/// The rows of one field of a picture, or all of them where `fields` is 1.
struct Rows {
  std::array<std::uint8_t*, 4> data{};
  std::array<int, 4> pitch{};

  Rows(const AVFrame& frame, int field, int fields) {
    const int planes = av_pix_fmt_count_planes(static_cast<AVPixelFormat>(frame.format));
    for (int plane = 0; plane < 4; ++plane) {
      // A palette follows the planes and has no rows.
      data.at(plane) = frame.data[plane] + (plane < planes ? field * frame.linesize[plane] : 0);
      pitch.at(plane) = frame.linesize[plane] * fields;
    }
  }
};

}  // namespace

void Scaler::Free::operator()(SwsContext* context) const { sws_freeContext(context); }

Scaler::Side Scaler::side_of(const AVFrame& frame, Colour colour) {
  auto format = static_cast<AVPixelFormat>(frame.format);
  if (const PixelFormat* known = kernel_format(format)) format = libav_format(*known);
  return {frame.width, frame.height, format, colour.matrix, colour.full_range};
}

void Scaler::prepare(const Side& from, const Side& to) {
  if (from == from_ && to == to_) return;
  from_ = {};  // A context that fails to start suits nothing.
  context_.reset(allocated(sws_alloc_context()));
  const std::string action = fmt::format("Cannot convert {} to {}", av_get_pix_fmt_name(from.format),
                                         av_get_pix_fmt_name(to.format));
  const std::string options = fmt::format(
      "srcw={}:srch={}:src_format={}:src_range={:d}:dstw={}:dsth={}:dst_format={}:dst_range={:d}:"
      "sws_flags=bicubic+accurate_rnd+full_chroma_int+full_chroma_inp",
      from.width, from.height, static_cast<int>(from.format), from.full_range, to.width, to.height,
      static_cast<int>(to.format), to.full_range);
  check(av_set_options_string(context_.get(), options.c_str(), "=", ":"), action);
  check(sws_init_context(context_.get(), nullptr, nullptr), action);
  constexpr int unit = 1 << 16;
  const int result = sws_setColorspaceDetails(
      context_.get(), sws_getCoefficients(libav_matrix(from.matrix)), from.full_range ? 1 : 0,
      sws_getCoefficients(libav_matrix(to.matrix)), to.full_range ? 1 : 0, 0, unit, unit);
  // Older versions answer -1 between YUV formats although they have done all that is needed.
  if (result != -1) check(result, action);
  from_ = from;
  to_ = to;
}

void Scaler::convert(const AVFrame& from, Colour from_colour, AVFrame& to, Colour to_colour) {
  Side source = side_of(from, from_colour);
  Side target = side_of(to, to_colour);
  if (source == target) {
    // av_frame_copy would tell yuvj from yuv.
    std::array<const std::uint8_t*, 4> planes{from.data[0], from.data[1], from.data[2], from.data[3]};
    av_image_copy(to.data, to.linesize, planes.data(), from.linesize, source.format, to.width, to.height);
    return;
  }
  const bool by_field = scan_of(from) != Scan::progressive && from.height % 4 == 0 && to.height % 4 == 0;
  const int fields = by_field ? 2 : 1;
  source.height /= fields;
  target.height /= fields;
  prepare(source, target);
  for (int field = 0; field < fields; ++field) {
    const Rows in(from, field, fields);
    const Rows out(to, field, fields);
    check(sws_scale(context_.get(), in.data.data(), in.pitch.data(), 0, source.height, out.data.data(),
                    out.pitch.data()),
          "Cannot convert a picture");
  }
}

}  // namespace framefuse::io
