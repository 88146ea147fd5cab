#include "io/parts/part_record.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "framefuse/error.hpp"

namespace framefuse::io {
namespace {

using nlohmann::json;

json bytes_of(const std::uint8_t* data, int size) { return json::binary({data, data + size}); }

json pack(AVRational ratio) { return {ratio.num, ratio.den}; }
AVRational unpack_ratio(const json& packed) { return {packed.at(0), packed.at(1)}; }

json pack(Dictionary tags) {
  json packed = json::array();
  for (const AVDictionaryEntry* entry = nullptr;
       (entry = av_dict_get(*tags.address(), "", entry, AV_DICT_IGNORE_SUFFIX)) != nullptr;)
    packed.push_back(json::array({entry->key, entry->value}));
  return packed;
}

Dictionary unpack_tags(const json& packed) {
  Dictionary tags;
  for (const json& tag : packed) tags.set(tag.at(0), tag.at(1));
  return tags;
}

/// Shows `visit` each field that is a plain number, or one that a standard fixes.
template <class Parameters, class Visit>
void for_each_number(Parameters& p, const Visit& visit) {
  visit("kind", p.codec_type);
  visit("tag", p.codec_tag);
  visit("bit_rate", p.bit_rate);
  visit("coded_bits", p.bits_per_coded_sample);
  visit("raw_bits", p.bits_per_raw_sample);
  visit("profile", p.profile);
  visit("level", p.level);
  visit("width", p.width);
  visit("height", p.height);
  visit("aspect_width", p.sample_aspect_ratio.num);
  visit("aspect_height", p.sample_aspect_ratio.den);
  visit("field_order", p.field_order);
  visit("range", p.color_range);
  visit("primaries", p.color_primaries);
  visit("transfer", p.color_trc);
  visit("matrix", p.color_space);
  visit("chroma_location", p.chroma_location);
  visit("delay", p.video_delay);
  visit("sample_rate", p.sample_rate);
  visit("block_align", p.block_align);
  visit("frame_size", p.frame_size);
  visit("initial_padding", p.initial_padding);
  visit("trailing_padding", p.trailing_padding);
  visit("seek_preroll", p.seek_preroll);
}

json pack(const AVCodecParameters& parameters) {
  json packed{{"codec", avcodec_get_name(parameters.codec_id)},
              {"extradata", bytes_of(parameters.extradata, parameters.extradata_size)}};
  for_each_number(parameters, [&](const char* key, auto number) { packed[key] = number; });
  const char* format = parameters.codec_type == AVMEDIA_TYPE_AUDIO
                           ? av_get_sample_fmt_name(static_cast<AVSampleFormat>(parameters.format))
                           : av_get_pix_fmt_name(static_cast<AVPixelFormat>(parameters.format));
  packed["format"] = format != nullptr ? format : "";
  if (parameters.ch_layout.nb_channels > 0) {
    std::array<char, 1024> layout{};
    check(av_channel_layout_describe(&parameters.ch_layout, layout.data(), layout.size()),
          "Cannot describe a track");
    packed["channels"] = layout.data();
  }
  return packed;
}

void unpack_parameters(const json& packed, AVCodecParameters& parameters) {
  for_each_number(parameters, [&](const char* key, auto& number) { packed.at(key).get_to(number); });
  const AVCodecDescriptor* codec =
      avcodec_descriptor_get_by_name(packed.at("codec").get<std::string>().c_str());
  parameters.codec_id = codec != nullptr ? codec->id : AV_CODEC_ID_NONE;
  const std::string format = packed.at("format");
  parameters.format = parameters.codec_type == AVMEDIA_TYPE_AUDIO ? int{av_get_sample_fmt(format.c_str())}
                                                                  : int{av_get_pix_fmt(format.c_str())};
  if (packed.contains("channels")) {
    check(av_channel_layout_from_string(&parameters.ch_layout,
                                        packed.at("channels").get<std::string>().c_str()),
          "Cannot read a track's channels");
  }
  if (const auto& header = packed.at("extradata").get_binary(); !header.empty())
    set_extradata(parameters, header);
}

json pack(const Track& track) {
  json packed{{"index", track.index},
              {"parameters", pack(*track.parameters)},
              {"time_base", pack(track.time_base)},
              {"disposition", track.disposition},
              {"tags", pack(track.tags)},
              {"side_data", json::array()}};
  for (const SideData& data : track.side_data)
    packed["side_data"].push_back({data.type, json::binary(data.bytes)});
  if (track.cover) packed["cover"] = bytes_of(track.cover->data, track.cover->size);
  return packed;
}

Track unpack_track(const json& packed) {
  Track track(
      DeviceStream(AVMEDIA_TYPE_UNKNOWN, AV_CODEC_ID_NONE, unpack_ratio(packed.at("time_base"))).stream());
  track.index = packed.at("index");
  unpack_parameters(packed.at("parameters"), *track.parameters);
  track.disposition = packed.at("disposition");
  track.tags = unpack_tags(packed.at("tags"));
  for (const json& data : packed.at("side_data"))
    track.side_data.push_back({data.at(0), data.at(1).get_binary()});
  if (packed.contains("cover")) {
    const auto& picture = packed.at("cover").get_binary();
    track.cover = make_packet();
    check(av_new_packet(track.cover.get(), static_cast<int>(picture.size())), "Cannot read the cover art");
    std::ranges::copy(picture, track.cover->data);
    track.cover->flags = AV_PKT_FLAG_KEY;
  }
  return track;
}

json pack(const Media& media) {
  json packed{{"video", pack(media.video)}, {"frame_rate", pack(media.frame_rate)},
              {"tracks", json::array()},    {"chapters", json::array()},
              {"tags", pack(media.tags)},   {"demuxer", media.container->name},
              {"left_out", media.left_out}, {"cut_at_start", media.cut_at_start}};
  for (const Track& track : media.others) packed["tracks"].push_back(pack(track));
  for (const Chapter& chapter : media.chapters)
    packed["chapters"].push_back({chapter.start, chapter.end, pack(chapter.tags)});
  return packed;
}

Media unpack_media(const json& packed) {
  Media media(DeviceStream(AVMEDIA_TYPE_VIDEO, AV_CODEC_ID_NONE, microseconds).stream());
  media.video = unpack_track(packed.at("video"));
  media.frame_rate = unpack_ratio(packed.at("frame_rate"));
  for (const json& track : packed.at("tracks")) media.others.push_back(unpack_track(track));
  for (const json& chapter : packed.at("chapters"))
    media.chapters.push_back({chapter.at(0), chapter.at(1), unpack_tags(chapter.at(2))});
  media.tags = unpack_tags(packed.at("tags"));
  const std::string demuxer = packed.at("demuxer");
  media.container = av_find_input_format(demuxer.substr(0, demuxer.find(',')).c_str());
  if (media.container == nullptr)
    throw Error(fmt::format("this FFmpeg does not know the {} format", demuxer));
  packed.at("left_out").get_to(media.left_out);
  media.cut_at_start = packed.at("cut_at_start");
  return media;
}

json essence_of_video(const Media& media) {
  json essence = pack(*media.video.parameters);
  if (media.video.parameters->codec_id == AV_CODEC_ID_HEVC) {
    // x265 ends its header with a message that names the machine's processor and threads.
    constexpr std::array<std::uint8_t, 5> message{0, 0, 1, 0x4E, 1};
    auto& header = essence["extradata"].get_binary();
    header.erase(std::search(header.begin(), header.end(), message.begin(), message.end()), header.end());
  }
  return {essence, pack(media.video.time_base)};
}

}  // namespace

std::vector<std::uint8_t> pack(const PartRecord& record) {
  const PartLabel& label = record.label;
  json packed{
      {"index", label.shard.index},  {"count", label.shard.count},    {"used", label.used},
      {"input", label.input},        {"settings", label.settings},    {"cuts", label.cuts},
      {"media", pack(record.media)}, {"container", record.container}, {"muxer_options", json::array()},
      {"left_out", record.left_out}, {"pictures", record.pictures},   {"damaged", record.damaged}};
  for (const LibraryOption& option : record.muxer_options)
    packed["muxer_options"].push_back(json::array({option.key, option.value}));
  return json::to_cbor(packed);
}

PartRecord unpack_record(std::span<const std::uint8_t> bytes) {
  try {
    const json packed = json::from_cbor(bytes.begin(), bytes.end());
    PartRecord record{.label = {{packed.at("index"), packed.at("count")},
                                packed.at("used"),
                                packed.at("input"),
                                packed.at("settings"),
                                packed.at("cuts")},
                      .media = unpack_media(packed.at("media")),
                      .container = packed.at("container"),
                      .left_out = packed.at("left_out"),
                      .pictures = packed.at("pictures"),
                      .damaged = packed.at("damaged")};
    for (const json& option : packed.at("muxer_options"))
      record.muxer_options.push_back({option.at(0), option.at(1), "the parts"});
    const PartLabel& label = record.label;
    if (std::min(label.shard.index, label.used) < 1 ||
        std::max(label.shard.index, label.used) > label.shard.count)
      throw Error("its number is impossible");
    return record;
  } catch (const json::exception& error) {
    throw Error(fmt::format("its record is unreadable ({})", error.what()));
  }
}

bool have_same_video(const PartRecord& one, const PartRecord& other) {
  return essence_of_video(one.media) == essence_of_video(other.media);
}

}  // namespace framefuse::io
