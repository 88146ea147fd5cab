#include "io/filtered_source.hpp"

extern "C" {
#include <libavutil/mastering_display_metadata.h>
}

#include <algorithm>
#include <utility>

#include "io/media.hpp"
#include "io/pixel_format.hpp"

namespace framefuse::io {
namespace {

/// The format that a source would have if it held the filtered pictures.
const PixelFormat& format_for(const PixelFormat& format, const PictureFacts& facts) {
  const FormatTraits stored = traits_of(libav_format(format));
  FormatTraits wanted = stored;
  wanted.depth = facts.depth.value_or(wanted.depth);
  wanted.alpha |= facts.adds_alpha;
  if (wanted.model == ColourModel::rgb && (facts.matrix || facts.full_range)) wanted.model = ColourModel::yuv;
  if (wanted.depth == stored.depth && wanted.alpha == stored.alpha && wanted.model == stored.model)
    return format;
  return *kernel_format(closest_format(shared_formats(), wanted));
}

}  // namespace

Signal signal_of(const VideoSource& source) {
  const Media& media = source.media();
  const auto light = record_of<AVContentLightMetadata>(media.video, AV_PKT_DATA_CONTENT_LIGHT_LEVEL);
  const auto display =
      record_of<AVMasteringDisplayMetadata>(media.video, AV_PKT_DATA_MASTERING_DISPLAY_METADATA);
  const bool display_is_known = display.has_luminance != 0 && display.max_luminance.den > 0;
  return {media.pixel_aspect.num > 0 ? av_q2d(media.pixel_aspect) : 1,
          media.primaries == AVCOL_PRI_RESERVED0 || media.primaries == AVCOL_PRI_RESERVED
              ? Primaries::unknown
              : static_cast<Primaries>(media.primaries),
          static_cast<Transfer>(media.transfer),
          light.MaxCLL > 0   ? light.MaxCLL
          : display_is_known ? av_q2d(display.max_luminance)
                             : 0};
}

bool reads_file(const VideoSource& source, const std::filesystem::path& path) {
  const std::vector<FileIdentity>& read = source.media().files;
  return std::ranges::find_first_of(read, identify(path)) != read.end();
}

FilteredSource::FilteredSource(VideoSource& source, const PictureFacts& facts)
    : source_(source),
      info_(source.info()),
      media_(std::make_unique<Media>(source.media())),
      double_rate_(facts.double_rate) {
  Media& media = *media_;
  ImageType& type = info_.type;
  const ImageType stored = type;
  type.width = media.video.parameters->width = info_.orientation.transpose ? facts.height : facts.width;
  type.height = media.video.parameters->height = info_.orientation.transpose ? facts.width : facts.height;
  type.format = &format_for(*stored.format, facts);
  if (type.format->model != stored.format->model)
    type.colour = {assumed_matrix(type.width, type.height), false, ChromaPosition::center};
  type.colour.matrix = facts.matrix.value_or(type.colour.matrix);
  type.colour.full_range = facts.full_range.value_or(type.colour.full_range);
  // Players guess an untagged matrix from the size, so another size may need the tag.
  const bool resized = type.width != stored.width || type.height != stored.height;
  if (type.format->model == ColourModel::yuv && (facts.matrix || type.format->model != stored.format->model ||
                                                 (resized && media.matrix == AVCOL_SPC_UNSPECIFIED))) {
    media.matrix = libav_matrix(type.colour.matrix);
  }
  media.transparent |= facts.adds_alpha;
  if (facts.signal.pixel_aspect != signal_of(source).pixel_aspect)
    media.pixel_aspect = av_d2q(facts.signal.pixel_aspect, 65535);
  if (facts.recoloured) {
    media.primaries = static_cast<AVColorPrimaries>(facts.signal.primaries);
    media.transfer = static_cast<AVColorTransferCharacteristic>(facts.signal.transfer);
    std::erase_if(media.video.side_data, [](const SideData& data) {
      return data.type == AV_PKT_DATA_ICC_PROFILE || data.type == AV_PKT_DATA_CONTENT_LIGHT_LEVEL ||
             data.type == AV_PKT_DATA_MASTERING_DISPLAY_METADATA;
    });
  }
  if (facts.deinterlaced) {
    info_.interlaced = false;
    media.scan = Scan::progressive;
    media.deinterlaced = true;
  }
  if (double_rate_) {
    media.frame_rate = av_mul_q(media.frame_rate, {2, 1});
    media.mean_rate = av_mul_q(media.mean_rate, {2, 1});
    media.video.time_base = av_mul_q(media.video.time_base, {1, 2});
    info_.still = false;
  }
}

FilteredSource::~FilteredSource() = default;

Frame FilteredSource::second_field(const Frame& pixels, std::optional<std::int64_t> next_pts) {
  const Frame& first = last_.value();
  const Baggage& baggage = *first.baggage;
  // A gap after the frame does not stretch its fields.
  const std::int64_t half = std::max<std::int64_t>(
      1, next_pts ? std::min(baggage.duration, (*next_pts - baggage.pts) / 2) : baggage.duration);
  Frame frame = pixels;
  frame.image->interlaced = first.image->interlaced;
  frame.image->bottom_field_first = first.image->bottom_field_first;
  frame.time = first.time + static_cast<double>(half) * av_q2d(media_->video.time_base);
  frame.baggage = std::make_shared<Baggage>(Baggage{baggage.pts + half, half, baggage.scan, {}, {}});
  return frame;
}

std::optional<Frame> FilteredSource::read() {
  if (!double_rate_) return source_.read();
  if (waiting_) return std::exchange(waiting_, std::nullopt);
  std::optional<Frame> frame = source_.read();
  if (!frame && last_) {
    // The last picture has no successor; the one before it stands in, as it shows what moves.
    frame = second_field(before_last_.value_or(*last_), std::nullopt);
    last_.reset();
    return frame;
  }
  if (!frame || !frame->image) return frame;

  Baggage& baggage = *frame->baggage;
  baggage.pts *= 2;  // The time base is halved, so the duration stands for one field as it is.
  // H.264 that is coded field by field gives each frame the duration of its first field alone.
  baggage.duration =
      std::max(baggage.duration, av_rescale_q(1, av_inv_q(media_->frame_rate), media_->video.time_base));
  std::optional<Frame> result = frame;
  if (last_) {
    result = second_field(*frame, baggage.pts);
    waiting_ = frame;
  }
  frame->baggage = std::make_shared<Baggage>(Baggage{baggage.pts, baggage.duration, baggage.scan, {}, {}});
  before_last_ = std::exchange(last_, std::move(frame));
  return result;
}

}  // namespace framefuse::io
