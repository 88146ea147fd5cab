#include "io/live/live_options.hpp"

#include <algorithm>
#include <cmath>

#include "io/encode/gpu_encoders.hpp"

namespace framefuse::io {

void set_live_demuxer_options(Dictionary& options) {
  options.set("analyzeduration", "500000");
  options.set("max_delay", "100000");       // How long RTP waits for a packet that is out of order.
  options.set("rtsp_flags", "prefer_tcp");  // Loses nothing, and passes firewalls.
  options.set("overrun_nonfatal", "1");
  options.set("rw_timeout", "0");  // input.timeout decides.
}

std::vector<LibraryOption> with_live_options(const OutputSettings& settings, const AVCodec& encoder,
                                             const Muxer& muxer, const Media& media) {
  if (!settings.live) return settings.options;
  std::vector<LibraryOption> options;
  const auto add = [&](const std::string& key, const std::string& value) {
    if (std::ranges::count(settings.options, key, &LibraryOption::key) == 0)
      options.push_back({key, value, "default"});
  };
  const std::string half_a_second = "500000";
  add("flush_packets", "1");
  add("max_interleave_delta", half_a_second);  // Sound that stops must not hold the video up.
  if (muxer.is("matroska,webm")) add("cluster_time_limit", "500");
  if (muxer.is("mpegts"))
    add("omit_video_pes_length", "0");  // A reader then need not wait for the next frame.
  if (muxer.is_quicktime_family()) {
    add("movflags", "+delay_moov+default_base_moof");
    add("frag_duration", half_a_second);
  }

  if (is_one_of(encoder.name, "libx264,libx264rgb,libx265")) add("tune", "zerolatency");
  if (is_one_of(encoder.name, "libvpx,libvpx-vp9,libaom-av1")) {
    add(encoder.id == AV_CODEC_ID_AV1 ? "usage" : "deadline", "realtime");
    add("cpu-used", "8");
    add("lag-in-frames", "0");
  }
  if (is_nvenc(encoder.name)) {
    add("delay", "0");
    add("zerolatency", "1");
    add("bf", "0");
  }
  if ((encoder.capabilities & AV_CODEC_CAP_FRAME_THREADS) != 0) add("thread_type", "slice");
  // A viewer can join only at a keyframe.
  if (is_one_of(avcodec_get_name(encoder.id), "h264,hevc,vp8,vp9,av1"))
    add("g", std::to_string(std::lround(std::clamp(av_q2d(media.frame_rate), 1.0, 240.0))));
  options.insert(options.end(), settings.options.begin(), settings.options.end());
  return options;
}

}  // namespace framefuse::io
