#include "io/encode/encoder_split.hpp"

extern "C" {
#include <libavutil/cpu.h>
#include <libavutil/imgutils.h>
}

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <cstring>

#include "io/encode/stitcher.hpp"

namespace framefuse::io {
namespace {

constexpr const char* x264 = "libx264,libx264rgb";
constexpr const char* x26x = "libx264,libx264rgb,libx265";
constexpr const char* vpx_and_aom = "libvpx,libvpx-vp9,libaom-av1";
/// These steer towards a bitrate unless they have a fixed quantiser.
constexpr const char* quantised = "mjpeg,mpeg1video,mpeg2video,mpeg4";
constexpr const char* without_rate_control =
    "prores,prores_ks,prores_aw,dnxhd,cfhd,dvvideo,hap,ffv1,qtrle,utvideo,huffyuv,ffvhuff,magicyuv,v210,"
    "rawvideo,wrapped_avframe,png,tiff,bmp,qoi,jpeg2000,libopenjpeg,jpegls,ljpeg,libwebp";

/// Empty where the encoder has no such option.
std::string option_of(const AVCodecContext& encoder, const char* key) {
  std::uint8_t* value = nullptr;
  if (encoder.priv_data == nullptr || encoder.codec->priv_class == nullptr ||
      av_opt_get(encoder.priv_data, key, 0, &value) < 0)
    return "";
  const std::unique_ptr<std::uint8_t, decltype(&av_free)> owned(value, av_free);
  return value != nullptr ? reinterpret_cast<const char*>(value) : "";
}

/// What goes past libav to the encoder's own library, as ":key=value:key=value".
std::string nested_options(const AVCodecContext& encoder) {
  std::string text;
  for (const char* key : {"x264opts", "x264-params", "x265-params", "aom-params", "svtav1-params"})
    text += ':' + option_of(encoder, key);
  std::ranges::replace(text, '_', '-');
  return text;
}

/// The first of `words` that `text` holds; null for none.
const char* first_in(const std::string& text, std::initializer_list<const char*> words) {
  const auto* found =
      std::ranges::find_if(words, [&](const char* word) { return text.find(word) != text.npos; });
  return found != words.end() ? *found : nullptr;
}

KeyframeRule keyframes_of(const AVCodecContext& encoder) {
  const char* name = encoder.codec->name;
  if (!is_one_of(name, x26x) && !is_one_of(name, vpx_and_aom) && !is_one_of(name, "libsvtav1")) {
    const bool has_groups = is_one_of(name, "mpeg1video,mpeg2video,mpeg4,ffv1,qtrle");
    return {has_groups ? std::max(encoder.gop_size, 1) : 1, false, Stitcher::shortest_first_run};
  }
  KeyframeRule rule{.interval = 250, .shortest_run = 100};
  if (is_one_of(name, "libvpx,libvpx-vp9")) rule.interval = 128;
  if (is_one_of(name, "libaom-av1")) rule.interval = 9999;
  if (is_one_of(name, "libsvtav1"))
    rule.interval = 161 + 160 * static_cast<int>(av_q2d(encoder.framerate) / 32);
  if (encoder.gop_size >= 0) rule.interval = std::max(encoder.gop_size, 1);
  const std::string nested = nested_options(encoder);
  if (const std::size_t at = nested.rfind(":keyint="); at != std::string::npos) {
    const long given = std::strtol(nested.c_str() + nested.find('=', at) + 1, nullptr, 10);
    rule.interval = given > 0 && given < INT_MAX ? static_cast<int>(given) : INT_MAX;
  }
  // Whoever sets these wants keyframes on a grid, as for streaming.
  const bool on_grid =
      encoder.keyint_min > 0 || option_of(encoder, "sc_threshold") == "0" ||
      option_of(encoder, "preset") == "ultrafast" ||
      first_in(nested + option_of(encoder, "tune"), {"scenecut", "min-keyint", "keyint-min"}) != nullptr;
  rule.follows_scenes = is_one_of(name, x26x) && !on_grid;
  return rule;
}

bool uses_macroblock_tree(const AVCodecContext& encoder) {
  const std::string all = nested_options(encoder) + option_of(encoder, "preset") + option_of(encoder, "tune");
  return is_one_of(encoder.codec->name, x264) && option_of(encoder, "mbtree") != "false" &&
         first_in(all, {"ultrafast", "superfast", "zerolatency", "mbtree=0", "no-mbtree"}) == nullptr;
}

bool aims_at_bitrate(const AVCodecContext& encoder) {
  const char* name = encoder.codec->name;
  if (encoder.rc_max_rate > 0 || encoder.rc_min_rate > 0 || encoder.rc_buffer_size > 0) return true;
  if (is_one_of(name, quantised)) return (encoder.flags & AV_CODEC_FLAG_QSCALE) == 0;
  if (is_one_of(name, without_rate_control)) return false;
  // VP8 has constant quality only below a bitrate, which is then set out of reach.
  constexpr std::int64_t out_of_reach = 50'000'000;
  if (is_one_of(name, "libvpx")) return encoder.bit_rate < out_of_reach || option_of(encoder, "crf") == "-1";
  return encoder.bit_rate > 0;
}

std::string obstacle_of(const AVCodecContext& encoder, const OutputSettings& settings) {
  const char* name = encoder.codec->name;
  if (settings.live) return "live output cannot wait";
  if (std::ranges::none_of(std::array{x26x, vpx_and_aom, "libsvtav1", quantised, without_rate_control},
                           [&](const char* list) { return is_one_of(name, list); }))
    return fmt::format("pieces from {} do not make one stream", name);
  if ((encoder.flags & (AV_CODEC_FLAG_PASS1 | AV_CODEC_FLAG_PASS2)) != 0)
    return "two passes span the whole video";
  if (aims_at_bitrate(encoder)) return "a bitrate is kept over the whole video";
  if (is_one_of(option_of(encoder, "intra-refresh").c_str(), "true,1"))
    return "intra-refresh has no keyframes";
  if (const char* key =
          first_in(nested_options(encoder),
                   {"bitrate", "vbv", "hrd", "tbr", "mbr", "pass", "stats", "zone", "qpfile", "csv",
                    "intra-refresh", "analysis", "dump", "recon", "dhdr10", "rpu", "chunk", "-file"}))
    return fmt::format("the encoder's \"{}\" setting spans the whole video", key);
  return "";
}

/// The rule of `encoders = 0`: as many as it takes to fill the cores.
int encoders_that_pay(const AVCodecContext& encoder, int cores) {
  const char* name = encoder.codec->name;
  const double lines = std::sqrt(encoder.width * 9.0 / 16 * encoder.height);  // As if it were 16:9.
  double busy = cores;  // The cores that one encoder keeps at work.
  if (is_one_of(name, x264)) {
    // Alone it takes more, but leaves gaps: at its start and end, and while it waits for references.
    busy = std::max(2.0, lines / 270);
  } else if (is_one_of(name, "libx265")) {
    busy = std::max(2.0, lines / 100);
  } else if (is_one_of(name, vpx_and_aom)) {
    busy = std::max(2.0, lines / 250);
  } else if (is_one_of(name, "ffv1")) {
    busy = std::max(4, encoder.slices);
  } else if (is_one_of(name, "qtrle,libwebp,jpeg2000,jpegls,ljpeg,hap,cfhd") &&
             (encoder.codec->capabilities & AV_CODEC_CAP_FRAME_THREADS) == 0) {
    busy = 1;
  }
  return busy >= cores ? 1 : std::min(static_cast<int>(std::ceil(cores / busy)), 16);
}

}  // namespace

EncoderSplit choose_split(const AVCodecContext& encoder, const OutputSettings& settings) {
  EncoderSplit split{.threads = settings.cores,
                     .keyframes = keyframes_of(encoder),
                     .starts_coarse = uses_macroblock_tree(encoder),
                     .obstacle = obstacle_of(encoder, settings)};
  if (!split.obstacle.empty()) return split;

  const int cores = settings.cores > 0 ? settings.cores : av_cpu_count();
  constexpr double bytes_a_core = 128 << 20;
  const double room = std::max(cores, 4) * bytes_a_core;
  const double run_bytes =
      1.0 * std::max(split.keyframes.interval, split.keyframes.shortest_run) *
      std::max(1, av_image_get_buffer_size(encoder.pix_fmt, encoder.width, encoder.height, 64));
  split.encoders = settings.encoders;
  if (settings.encoders == 0) {
    // A share of the machine is filled by its threads, and a number of threads is the user's limit.
    const bool is_limited =
        (settings.cores > 0 && settings.cores < av_cpu_count()) || encoder.thread_count != 0;
    // Encoders are at all stages of their runs, so on average half a run waits for each.
    const double that_fit = std::max(1.0, 2 * room / run_bytes);
    split.encoders =
        is_limited ? 1 : static_cast<int>(std::min<double>(encoders_that_pay(encoder, cores), that_fit));
  }
  if (settings.cores > 0) {
    split.encoders = std::min(split.encoders, settings.cores);
    split.threads = split.later_threads = settings.cores / split.encoders;
  } else if (is_one_of(encoder.codec->name, x264) && split.encoders > 2) {
    // Three threads a core fill the gaps. More only cost memory, since each holds frames.
    split.later_threads = std::max(2, 3 * cores / split.encoders);
  }
  split.waiting_bytes = static_cast<std::size_t>(std::min(room, (split.encoders - 1) * run_bytes));
  return split;
}

void EncoderSplit::resume_with(AVFrame& picture) const {
  if (!starts_coarse) return;
  // Three of x264's 51 steps, which is its `ipratio`. On a still scene the whole run inherits the loss.
  const AVRegionOfInterest all{sizeof all, 0, picture.height, 0, picture.width, {-3, 51}};
  std::memcpy(
      allocated(av_frame_new_side_data(&picture, AV_FRAME_DATA_REGIONS_OF_INTEREST, sizeof all))->data, &all,
      sizeof all);
}

std::string EncoderSplit::describe() const {
  if (encoders == 1) return obstacle.empty() ? "encoders: 1" : "encoders: 1, since " + obstacle;
  return fmt::format("encoders: {} at once, on runs that start at keyframes; up to {} MiB of frames wait",
                     encoders, (waiting_bytes >> 20) + 1);
}

void limit_threads(AVCodecContext& encoder, int threads) {
  if (threads == 0 || encoder.thread_count != 0) return;
  // These two size their pools by keys of their own. A later key wins, so the user's stay in force.
  const auto prepend = [&](const char* option, const char* key) {
    const std::string given = option_of(encoder, option);
    const std::string all = fmt::format("{}={}{}{}", key, threads, given.empty() ? "" : ":", given);
    check(av_opt_set(encoder.priv_data, option, all.c_str(), 0), "Cannot limit the encoder's threads");
  };
  if (is_one_of(encoder.codec->name, "libx265")) {
    prepend("x265-params", "pools");
  } else if (is_one_of(encoder.codec->name, "libsvtav1")) {
    prepend("svtav1-params", "lp");
  } else {
    encoder.thread_count = threads;
  }
}

}  // namespace framefuse::io
