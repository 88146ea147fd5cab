#include "io/encode/encoder_options.hpp"

extern "C" {
#include <libavutil/mastering_display_metadata.h>
}

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "framefuse/error.hpp"
#include "io/encode/gpu_encoders.hpp"
#include "io/encode/numbering_encoder.hpp"
#include "io/pixel_format.hpp"
#include "kernels/nearest_name.hpp"

namespace framefuse::io {
namespace {

/// As in `ffmpeg`, these set a fixed quantiser, which is no option of libav.
constexpr const char* quantiser_keys = "q,qscale";

struct Defaults {
  const char* encoders;
  const char* rate;  ///< Unless the user chooses a rate or a quality.
  const char* always;
};
constexpr std::array defaults{
    Defaults{"libx264,libx264rgb", "crf=18", "preset=veryfast"},
    Defaults{"libx265", "crf=18", "preset=veryfast"},
    Defaults{"libvpx-vp9", "crf=20 b=0", "cpu-used=4 row-mt=1"},
    Defaults{"libvpx", "crf=6", "b=50M cpu-used=4 auto-alt-ref=0"},  // Without `b`, it stays under 256k.
    Defaults{"libaom-av1", "crf=22 b=0", "cpu-used=6 row-mt=1 g=250"},
    Defaults{"libsvtav1", "crf=22", "preset=8"},
    Defaults{classic_encoders, "q=2", ""},
    Defaults{"libtheora", "q=8", ""},
    Defaults{"libwebp,libwebp_anim", "quality=92", ""},
};

void add_option_names(const AVClass* of, int flags, std::vector<std::string>& names) {
  if (of == nullptr) return;
  for (const AVOption* option = nullptr; (option = av_opt_next(&of, option)) != nullptr;) {
    if (option->type != AV_OPT_TYPE_CONST && (option->flags & flags) == flags)
      names.emplace_back(option->name);
  }
}

/// The names that an option takes as values, as a sentence; empty where it has none.
std::string value_names(void* object, const std::string& key) {
  void* owner = nullptr;
  const AVOption* option = av_opt_find2(object, key.c_str(), nullptr, 0, AV_OPT_SEARCH_CHILDREN, &owner);
  if (option == nullptr || option->unit == nullptr) return "";
  std::string names;
  for (const AVOption* value = nullptr; (value = av_opt_next(owner, value)) != nullptr;) {
    if (value->type == AV_OPT_TYPE_CONST && value->unit != nullptr &&
        std::strcmp(value->unit, option->unit) == 0) {
      names += fmt::format("{}{}", names.empty() ? " It takes " : ", ", value->name);
    }
  }
  return names.empty() ? "" : names + '.';
}

void set_option(void* object, const LibraryOption& option) {
  take_complaints();
  const int result = av_opt_set(object, option.key.c_str(), option.value.c_str(), AV_OPT_SEARCH_CHILDREN);
  if (result >= 0) return;
  throw ConfigError(fmt::format("{}: \"{}\" is no value for output.{}: {}.{}", option.origin, option.value,
                                option.key, error_text(result), value_names(object, option.key)));
}

void set_encoder_option(AVCodecContext& encoder, const LibraryOption& option) {
  if (!is_one_of(option.key.c_str(), quantiser_keys)) {
    set_option(&encoder, option);
    return;
  }
  char* end = nullptr;
  const double quantiser = std::strtod(option.value.c_str(), &end);
  if (option.value.empty() || *end != '\0' || !(quantiser >= 0 && quantiser <= 255)) {
    throw ConfigError(fmt::format("{}: output.{} takes a number from 0 to 255, not \"{}\".", option.origin,
                                  option.key, option.value));
  }
  encoder.flags |= AV_CODEC_FLAG_QSCALE;
  encoder.global_quality = static_cast<int>(std::lround(quantiser * FF_QP2LAMBDA));
}

template <typename Record>
std::optional<Record> find_record(const std::vector<SideData>& side_data, AVPacketSideDataType type) {
  const auto found = std::ranges::find(side_data, type, &SideData::type);
  if (found == side_data.end() || found->bytes.size() < sizeof(Record)) return std::nullopt;
  Record record{};
  std::memcpy(&record, found->bytes.data(), sizeof record);
  return record;
}

/// x265 logs past libav, and older FFmpeg does not tell it of HDR10 data.
std::string x265_parameters(const std::vector<SideData>& side_data) {
  std::string text = "log-level=none";
  const auto display =
      find_record<AVMasteringDisplayMetadata>(side_data, AV_PKT_DATA_MASTERING_DISPLAY_METADATA);
  if (display && display->has_primaries != 0 && display->has_luminance != 0) {
    const auto units = [](AVRational value, int in_one) { return av_rescale_q(1, value, {1, in_one}); };
    const auto point = [&](const AVRational* xy) {
      return fmt::format("({},{})", units(xy[0], 50000), units(xy[1], 50000));
    };
    text += fmt::format(":master-display=G{}B{}R{}WP{}L({},{})", point(display->display_primaries[1]),
                        point(display->display_primaries[2]), point(display->display_primaries[0]),
                        point(display->white_point), units(display->max_luminance, 10000),
                        units(display->min_luminance, 10000));
  }
  if (const auto light = find_record<AVContentLightMetadata>(side_data, AV_PKT_DATA_CONTENT_LIGHT_LEVEL)) {
    text += fmt::format(":max-cll={},{}", light->MaxCLL, light->MaxFALL);
  }
  return text;
}

/// The libraries that have a `crf` never look at libav's quantiser.
bool is_ignored_quantiser(const LibraryOption& option, const AVCodec& encoder) {
  std::vector<std::string> names;
  add_option_names(encoder.priv_class, 0, names);
  return is_one_of(option.key.c_str(), "q,qscale,global_quality") && std::ranges::count(names, "crf") > 0;
}

bool chooses_rate(const LibraryOption& option, const AVCodec& encoder) {
  return asks_for_lossless(option) || (is_one_of(option.key.c_str(), "q,qscale,global_quality,crf,qp,cq,b") &&
                                       !is_ignored_quantiser(option, encoder));
}

std::string default_options(const AVCodecContext& encoder, bool rate_is_chosen) {
  const char* name = encoder.codec->name;
  const auto known =
      std::ranges::find_if(defaults, [&](const Defaults& row) { return is_one_of(name, row.encoders); });
  std::string text;
  if (known != defaults.end()) {
    text = rate_is_chosen ? known->always : fmt::format("{} {}", known->rate, known->always);
  } else if (!rate_is_chosen && is_nvenc(name)) {
    text = "cq=19 b=0";
  } else if (!rate_is_chosen && is_one_of(name, "libopenh264")) {
    constexpr double bits_a_pixel = 0.25;
    text = fmt::format("b={:.0f}", bits_a_pixel * encoder.width * encoder.height * av_q2d(encoder.framerate));
  } else if (is_one_of(name, "prores_ks,prores,prores_aw")) {
    text = traits_of(encoder.pix_fmt).chroma_shift_x == 0 ? "profile=4" : "profile=3";  // 4444 and HQ.
  }
  return text;
}

}  // namespace

bool asks_for_lossless(const LibraryOption& option) {
  return option.key == "lossless" && !is_one_of(option.value.c_str(), "0,-1,false,no,off");
}

DealtOptions deal_options(const std::vector<LibraryOption>& options, const AVCodec& encoder, Muxer& muxer) {
  std::vector<std::string> of_encoder{"q", "qscale"};
  add_option_names(encoder.priv_class, 0, of_encoder);
  add_option_names(avcodec_get_class(), AV_OPT_FLAG_ENCODING_PARAM | AV_OPT_FLAG_VIDEO_PARAM, of_encoder);
  std::vector<std::string> of_muxer;
  add_option_names(muxer.format().priv_class, 0, of_muxer);
  add_option_names(avformat_get_class(), AV_OPT_FLAG_ENCODING_PARAM, of_muxer);

  DealtOptions dealt;
  for (LibraryOption option : options) {
    if (option.key.ends_with(":v")) option.key.resize(option.key.size() - 2);
    if (std::ranges::count(of_encoder, option.key) > 0) {
      if (is_ignored_quantiser(option, encoder))
        spdlog::warn("{} ignores output.{}; its quality is output.crf", encoder.name, option.key);
      dealt.of_encoder.push_back(option);
    } else if (std::ranges::count(of_muxer, option.key) > 0) {
      set_option(&muxer.context(), option);
      dealt.of_muxer.push_back(option);
    } else {
      std::vector<std::string> names{"path", "format", "codec", "pixel_format", "overwrite"};
      for (const auto* more : {&of_encoder, &of_muxer}) names.insert(names.end(), more->begin(), more->end());
      throw ConfigError(
          fmt::format("{}: \"{}\" is no key of [output], the {} encoder or the {} format.{}", option.origin,
                      option.key, encoder.name, muxer.format().name,
                      did_you_mean(option.key == "pix_fmt" ? "pixel_format" : option.key, names)));
    }
  }
  return dealt;
}

std::string set_encoder_options(AVCodecContext& encoder, const std::vector<LibraryOption>& options,
                                const std::vector<SideData>& side_data) {
  const bool rate_is_chosen = std::ranges::any_of(
      options, [&](const LibraryOption& option) { return chooses_rate(option, *encoder.codec); });
  const std::string ours = default_options(encoder, rate_is_chosen);
  Dictionary parsed;
  check(av_dict_parse_string(parsed.address(), ours.c_str(), "=", " ", 0), "Cannot read the default options");
  std::vector<LibraryOption> all;
  for (const AVDictionaryEntry* entry = nullptr;
       (entry = av_dict_get(*parsed.address(), "", entry, AV_DICT_IGNORE_SUFFIX)) != nullptr;) {
    if (std::ranges::count(options, entry->key, &LibraryOption::key) == 0)
      all.push_back({entry->key, entry->value, "default"});
  }
  all.insert(all.end(), options.begin(), options.end());

  std::string text;
  std::string x265 = x265_parameters(side_data);
  for (const LibraryOption& option : all) {
    set_encoder_option(encoder, option);
    if (option.key == "x265-params") x265 += ':' + option.value;
    text += fmt::format(" {}={}", option.key, option.value);
  }
  if (is_one_of(encoder.codec->name, "libx265")) set_option(&encoder, {"x265-params", x265, "default"});
  return text;
}

void refuse_ignored_options(const Complaints& complaints, const std::vector<LibraryOption>& options) {
  const auto nested = std::ranges::find_if(
      options, [](const LibraryOption& option) { return option.key.ends_with("-params"); });
  if (nested == options.end()) return;
  const std::string& text = complaints.warnings;
  for (const char* sign : {"Error parsing option", "Unknown option", "Invalid value for"}) {
    if (const std::size_t at = text.find(sign); at != std::string::npos) {
      throw ConfigError(fmt::format("{}: output.{}: {}.", nested->origin, nested->key,
                                    text.substr(at, text.find('\n', at) - at)));
    }
  }
}

}  // namespace framefuse::io
