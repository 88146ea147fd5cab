#include "io/encode/video_encoder.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "framefuse/error.hpp"
#include "io/decode/video_decoder.hpp"
#include "io/encode/cuda_frame_encoder.hpp"
#include "io/encode/encoder_options.hpp"
#include "io/encode/gpu_encoders.hpp"
#include "io/encode/gpu_jpeg_encoder.hpp"
#include "io/encode/numbering_encoder.hpp"
#include "io/encode/output_format.hpp"
#include "io/encode/parallel_encoder.hpp"
#include "io/encode/stoppable_encoder.hpp"
#include "io/pixel_format.hpp"
#include "io/slot_frame.hpp"

namespace framefuse::io {
namespace {

constexpr std::string_view action = "Cannot prepare the video for its encoder";

constexpr std::string_view nvenc_advice =
    " It needs an NVIDIA card with an NVENC unit, which the A100 and the H100 lack; `framefuse devices` "
    "lists the "
    "encoders that open here, such as libx264.";

void add_side_data(AVFrame& frame, AVFrameSideDataType type, const std::vector<std::uint8_t>& bytes) {
  std::ranges::copy(bytes, allocated(av_frame_new_side_data(&frame, type, bytes.size()))->data);
}

FramePtr frame_with(const std::vector<SideData>& records) {
  FramePtr frame = make_frame();
  const auto kinds = lasting_side_data();
  for (const SideData& data : records) {
    const auto kind = std::ranges::find(kinds, data.type, &SideDataKind::of_stream);
    if (kind != kinds.end()) add_side_data(*frame, kind->of_frame, data.bytes);
  }
  return frame;
}

constexpr AVRational finest_in_mpeg4{1, 60000};

/// Whether the container has only a frame rate, and no time for each frame.
bool counts_frames(const Muxer& muxer) { return muxer.is("yuv4mpegpipe,mxf,dv,h264,hevc,mpeg2video"); }

AVRational choose_time_base(const AVCodecContext& encoder, const Media& media, const Muxer& muxer) {
  if (muxer.is("gif")) return {1, 100};
  // The encoders that are named take the time base for the length of a frame.
  if (counts_frames(muxer) || muxer.is("avi,ogg,ogv") || !frame_rates_of(*encoder.codec).empty() ||
      is_one_of(encoder.codec->name, "dvvideo,dnxhd,libtheora,vc2")) {
    return av_inv_q(encoder.framerate);
  }
  const bool too_fine =
      encoder.codec_id == AV_CODEC_ID_MPEG4 && media.video.time_base.den > finest_in_mpeg4.den;
  return too_fine ? finest_in_mpeg4 : media.video.time_base;
}

}  // namespace

AVStream& add_video_stream(Muxer& muxer, const Track& track, const AVCodecContext& encoder,
                           const std::vector<SideData>& side_data) {
  AVStream& stream = muxer.add_stream(track, encoder);
  stream.avg_frame_rate = encoder.framerate;
  stream.sample_aspect_ratio = encoder.sample_aspect_ratio;
  for (const SideData& data : side_data) add_side_data(stream, data);
  if (!muxer.is_quicktime_family()) return stream;
  // Apple's players take HEVC only under this tag.
  if (encoder.codec_id == AV_CODEC_ID_HEVC) stream.codecpar->codec_tag = MKTAG('h', 'v', 'c', '1');
  const bool has_profile = std::ranges::count(side_data, AV_PKT_DATA_ICC_PROFILE, &SideData::type) > 0;
  if (has_profile || !tags_its_colour(*encoder.codec)) {
    check(av_opt_set(muxer.context().priv_data, "movflags",
                     has_profile ? "+write_colr+prefer_icc" : "+write_colr", 0),
          action);
  }
  return stream;
}

VideoEncoder::VideoEncoder(const AVCodec& codec, OutputPicture picture, std::vector<LibraryOption> options,
                           const OutputSettings& settings, const Media& media, Muxer& muxer,
                           const std::stop_token& stop)
    : picture_(std::move(picture)),
      options_(std::move(options)),
      settings_(settings),
      media_(media),
      muxer_(muxer),
      records_(frame_with(picture_.side_data)),
      encoder_(start(codec, stop)),
      context_(encoder_->context()) {
  stream_ = &add_video_stream(muxer_, media_.video, context_, picture_.side_data);
  if (picture_.encoded == AV_PIX_FMT_PAL8) palette_.emplace(context_.width, context_.height);
}

EncoderPtr VideoEncoder::configure(const AVCodec& codec, int width, int height) const {
  EncoderPtr context(make_codec(&codec).release());
  AVCodecContext& encoder = *context;
  encoder.width = width;
  encoder.height = height;
  encoder.pix_fmt = picture_.encoded;
  encoder.sample_aspect_ratio = media_.pixel_aspect;
  encoder.colorspace = picture_.matrix_tag;
  encoder.color_range = type().colour.full_range ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
  encoder.color_primaries = media_.primaries;
  encoder.color_trc = media_.transfer;
  if (type().format->chroma_shift_x > 0)
    encoder.chroma_sample_location = libav_position(type().colour.chroma_position);
  encoder.thread_count = 0;

  encoder.framerate = media_.frame_rate;
  if (std::vector<AVRational> rates = frame_rates_of(codec); !rates.empty()) {
    rates.push_back({0, 0});
    encoder.framerate = rates.at(av_find_nearest_q_idx(media_.frame_rate, rates.data()));
  }
  encoder.time_base = choose_time_base(encoder, media_, muxer_);

  encoder.field_order = AV_FIELD_PROGRESSIVE;
  if (media_.scan != Scan::progressive) {
    // QuickTime and Matroska name the order of interleaved fields by the second pair of values.
    encoder.field_order = media_.scan == Scan::top_first ? AV_FIELD_TB : AV_FIELD_BT;
    if (is_one_of(avcodec_get_name(codec.id), "h264,mpeg2video,mpeg4,prores,dnxhd")) {
      encoder.flags |= AV_CODEC_FLAG_INTERLACED_DCT | AV_CODEC_FLAG_INTERLACED_ME;
    }
  }
  for (const AVFrameSideData* data : std::span(records_->side_data, records_->nb_side_data)) {
    io::add_side_data(encoder, *data);
  }
  if (muxer_.is("avi")) {
    // AVI has no times for reordered pictures: they play as late as the decoder delays them. An AVI's own
    // delay is in the times that were read, so it is matched.
    const int delay = same_container(muxer_, media_) ? media_.video.parameters->video_delay : 0;
    const bool reorders = is_one_of(avcodec_get_name(codec.id), "h264,mpeg4,mpeg2video");
    encoder.max_b_frames = reorders ? std::min(delay, 2) : 0;
  }
  muxer_.prepare(encoder);
  return context;
}

void VideoEncoder::fit_clock_to_bitrate(AVCodecContext& encoder) {
  const bool numbered = needs_numbered_pictures(encoder);
  // These give each frame an equal share, however long it lasts.
  const bool shares =
      numbered || (encoder.bit_rate > 0 && is_one_of(encoder.codec->name, "libx265,libsvtav1"));
  if (shares && media_.mean_rate.num > 0 && av_cmp_q(media_.mean_rate, encoder.framerate) < 0)
    encoder.framerate = media_.mean_rate;
  if (!numbered) return;
  numbered_from_ =
      std::exchange(encoder.time_base, av_d2q(1 / av_q2d(encoder.framerate), finest_in_mpeg4.den));
}

EncoderPtr VideoEncoder::open(const AVCodec& codec, bool for_later_run) {
  // No encoder says which sizes it takes. Interlaced 4:2:0 needs a multiple of four rows.
  const int width = type().width;
  const int height = type().height;
  std::vector<std::pair<int, int>> sizes{{width, height},
                                         {FFALIGN(width, 2), height},
                                         {FFALIGN(width, 2), FFALIGN(height, 2)},
                                         {FFALIGN(width, 2), FFALIGN(height, 4)}};
  sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
  std::string failure;
  for (const auto& [grown_width, grown_height] : sizes) {
    EncoderPtr context = configure(codec, grown_width, grown_height);
    option_text_ = set_encoder_options(*context, options_, picture_.side_data);
    fit_clock_to_bitrate(*context);
    split_ = choose_split(*context, settings_);
    // Threads that each take a picture would only have to be started.
    const bool threads_idle = media_.still && (codec.capabilities & AV_CODEC_CAP_FRAME_THREADS) != 0;
    limit_threads(*context, threads_idle ? 1 : for_later_run ? split_.later_threads : split_.threads);
    if (settings_.gpu && is_nvenc(codec.name)) take_cuda_frames(*context, *settings_.gpu);
    take_complaints();
    const int result = avcodec_open2(context.get(), &codec, nullptr);
    if (result >= 0) {
      refuse_ignored_options(take_complaints(), options_);
      return context;
    }
    if (result == AVERROR(ENOMEM)) check(result, action);
    failure = error_text(result);
  }
  throw ConfigError(fmt::format("The {} encoder does not start for {}x{} {}{}{}: {}.{}", codec.name, width,
                                height, av_get_pix_fmt_name(picture_.encoded),
                                option_text_.empty() ? "" : " with", option_text_, failure,
                                is_nvenc(codec.name) ? nvenc_advice : ""));
}

std::unique_ptr<Encoder> VideoEncoder::start_nvjpeg(const AVCodec& codec) {
  if (!settings_.gpu || settings_.encoder == CodecPlace::cpu || !is_one_of(codec.name, "mjpeg"))
    return nullptr;
  std::array<EncoderPtr, 2> contexts;
  for (EncoderPtr& context : contexts) {
    context = configure(codec, type().width, type().height);
    option_text_ = set_encoder_options(*context, options_, picture_.side_data);
  }
  if (const std::string obstacle = GpuJpegEncoder::obstacle(*contexts[0], *settings_.gpu);
      !obstacle.empty()) {
    spdlog::info("encoding in software: {}", obstacle);
    return nullptr;
  }
  split_ = choose_split(*contexts[0], settings_);
  split_.encoders = 1;
  // Each picture waits for the GPU several times, so it takes a few to keep it busy.
  constexpr int that_pay = 4;
  const int at_once = settings_.live || settings_.cores == 1 ? 1
                      : settings_.encoders > 0               ? settings_.encoders
                                                             : that_pay;
  place_ = "nvJPEG";
  return std::make_unique<GpuJpegEncoder>(std::move(contexts[0]), std::move(contexts[1]), settings_.gpu,
                                          at_once);
}

std::unique_ptr<Encoder> VideoEncoder::start(const AVCodec& codec, const std::stop_token& stop) {
  if (std::unique_ptr<Encoder> on_gpu = start_nvjpeg(codec)) return on_gpu;
  EncoderPtr first = open(codec, false);
  if (first->hw_frames_ctx != nullptr) {
    place_ = "frames that stay on the GPU";
    return std::make_unique<CudaFrameEncoder>(std::make_unique<StoppableEncoder>(std::move(first), stop),
                                              *settings_.gpu);
  }
  if (settings_.encoders > 1 && !split_.obstacle.empty())
    spdlog::warn("one encoder does all the work, since {}", split_.obstacle);
  if (split_.encoders == 1) {
    auto alone = std::make_unique<StoppableEncoder>(std::move(first), stop);
    if (!numbered_from_) return alone;
    return std::make_unique<NumberingEncoder>(std::move(alone), *numbered_from_);
  }
  auto next = [this, &codec, unused = std::make_shared<EncoderPtr>(std::move(first))](std::stop_token hurry) {
    return std::make_unique<StoppableEncoder>(*unused ? std::move(*unused) : open(codec, true),
                                              std::move(hurry));
  };
  return std::make_unique<ParallelEncoder>(std::move(next), split_, stop);
}

std::optional<std::int64_t> VideoEncoder::place_in_time(const Baggage& baggage) {
  std::int64_t pts = av_rescale_q(baggage.pts, media_.video.time_base, context_.time_base);
  if (last_pts_) {
    // Players slow a GIF down to 10 pictures a second where it asks for more than 50.
    if (muxer_.is("gif") && pts < *last_pts_ + 2) {
      ++dropped_;
      return std::nullopt;
    }
    moved_ = moved_ || pts <= *last_pts_ || (counts_frames(muxer_) && pts > *last_pts_ + 1);
    pts = std::max(pts, *last_pts_ + 1);
  }
  last_pts_ = pts;
  return on_own_tick(pts);
}

std::int64_t VideoEncoder::on_own_tick(std::int64_t pts) {
  const auto tick_of = [&](std::int64_t time) {
    return av_rescale_q(time, context_.time_base, stream_->time_base);
  };
  if (last_tick_ && tick_of(pts) <= *last_tick_)
    pts = av_rescale_q_rnd(av_sat_add64(*last_tick_, 1), stream_->time_base, context_.time_base, AV_ROUND_UP);
  last_tick_ = tick_of(pts);
  return pts;
}

FramePtr VideoEncoder::encodable(const Frame& frame) {
  FramePtr picture = wrap(frame);
  const AVPixelFormat written = libav_format(*type().format);
  if (pads()) {
    FramePtr padded = make_heap_frame(written, context_.width, context_.height);
    check(av_frame_copy(padded.get(), picture.get()), action);
    repeat_edges({type(), planes_of(*padded), media_.scan != Scan::progressive}, padded->width,
                 padded->height);
    picture = std::move(padded);
  }
  if (palette_) return palette_->map(*picture);
  if (kernel_format(picture_.encoded) != nullptr && (pads() || !grows())) {
    picture->format = picture_.encoded;  // May be the yuvj name.
    return picture;
  }
  FramePtr converted = make_heap_frame(picture_.encoded, context_.width, context_.height);
  scaler_.convert(*picture, type().colour, *converted, type().colour);
  return converted;
}

void VideoEncoder::label(AVFrame& frame, const Baggage& baggage) const {
  void* const slot_mark = frame.opaque;
  check(av_frame_copy_props(&frame, records_.get()), action);
  frame.opaque = slot_mark;
  frame.sample_aspect_ratio = context_.sample_aspect_ratio;
  frame.colorspace = context_.colorspace;
  frame.color_range = context_.color_range;
  frame.color_primaries = context_.color_primaries;
  frame.color_trc = context_.color_trc;
  frame.chroma_location = context_.chroma_sample_location;
  frame.quality = context_.global_quality;
  // An encoder that codes every picture as fields needs their order on every picture.
  set_scan(frame, baggage.scan == Scan::progressive || media_.deinterlaced ? media_.scan : baggage.scan);
  if (!baggage.captions.empty()) add_side_data(frame, AV_FRAME_DATA_A53_CC, baggage.captions);
}

void VideoEncoder::write(const Frame& frame, const Baggage& baggage) {
  const std::optional<std::int64_t> pts = place_in_time(baggage);
  if (!pts || baggage.role == Baggage::Role::lead_in) return;
  FramePtr picture = encodable(frame);
  label(*picture, baggage);
  if (baggage.role == Baggage::Role::resumes) split_.resume_with(*picture);
  picture->pts = *pts;
  set_duration(*picture, std::max<std::int64_t>(
                             1, av_rescale_q(baggage.duration, media_.video.time_base, context_.time_base)));
  durations_[*pts] = duration_of(*picture);
  ++pictures_;
  write_packets(encoder_->encode(std::move(picture)));
}

bool VideoEncoder::write_packets(const std::vector<PacketPtr>& packets) {
  for (const PacketPtr& packet : packets) {
    if (const auto duration = durations_.extract(packet->pts)) packet->duration = duration.mapped();
    // Until its third picture, x265 takes decoding times from unset memory. Two are never reordered.
    if (pictures_ <= 2 && is_one_of(context_.codec->name, "libx265")) packet->dts = packet->pts;
    if (before_packet_) before_packet_();
    muxer_.write(*packet, *stream_, context_.time_base);
    ++packets_;
  }
  return !packets.empty();
}

bool VideoEncoder::drain(bool hurry) {
  if (pictures_ == 0) return true;  // Some encoders fail when they are drained of nothing.
  if (hurry) encoder_->hurry();
  while (write_packets(encoder_->drain())) {
  }
  return !encoder_->gave_up();
}

std::vector<std::string> VideoEncoder::left_out() const {
  std::vector<std::string> lost = picture_.left_out;
  if (dropped_ > 0) lost.push_back(fmt::format("{} frames: a GIF plays at most 50 a second", dropped_));
  if (moved_) lost.emplace_back("the exact times of some frames: this output has a constant frame rate");
  if (last_tick_ && av_cmp_q(context_.framerate, av_inv_q(stream_->time_base)) > 0) {
    lost.push_back(fmt::format("the speed: this output holds at most {:g} frames a second",
                               1 / av_q2d(stream_->time_base)));
  }
  return lost;
}

std::vector<std::string> VideoEncoder::describe() const {
  const char* encoded = av_get_pix_fmt_name(picture_.encoded);
  std::vector<std::string> lines;
  if (grows()) {
    lines.push_back(fmt::format("host conversion: {} to {}x{}, a size that the encoder takes",
                                pads() ? "padded" : "stretched", context_.width, context_.height));
  }
  if (kernel_format(picture_.encoded) == nullptr) {
    lines.push_back(fmt::format("host conversion: {} to {} by {}", type().format->name, encoded,
                                palette_ ? "a palette for each frame" : "libswscale"));
  }
  lines.push_back(fmt::format("encoder: {}{}{}, {}{}", describe_codec(context_), place_.empty() ? "" : " on ",
                              place_, encoded, option_text_));
  lines.push_back(split_.describe());
  return lines;
}

}  // namespace framefuse::io
