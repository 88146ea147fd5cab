#include "io/live/microphone.hpp"

#include <alsa/asoundlib.h>
#include <spdlog/spdlog.h>

#include "framefuse/error.hpp"

namespace framefuse::io {
namespace {

/// ALSA would print over the status line. Its error codes name the cause.
void ignore_alsa_log(const char* /*file*/, int /*line*/, const char* /*function*/, int /*error*/,
                     const char* /*format*/, ...) {}

}  // namespace

void Microphone::Close::operator()(snd_pcm_t* device) const { snd_pcm_close(device); }

Microphone::Microphone(std::string name, int index) : name_(std::move(name)), index_(index) {
  snd_lib_error_set_handler(ignore_alsa_log);
  open();
}

long Microphone::check(long result) const {
  if (result >= 0) return result;
  throw Error(fmt::format("Cannot record from the microphone \"{}\": {}. arecord -L lists the microphones.",
                          name_, snd_strerror(static_cast<int>(result))));
}

void Microphone::open() {
  snd_pcm_t* pcm = nullptr;
  check(snd_pcm_open(&pcm, name_.c_str(), SND_PCM_STREAM_CAPTURE, SND_PCM_NONBLOCK));
  std::unique_ptr<snd_pcm_t, Close> device(pcm);
  snd_pcm_hw_params_t* choice = nullptr;
  check(snd_pcm_hw_params_malloc(&choice));
  const std::unique_ptr<snd_pcm_hw_params_t, decltype(&snd_pcm_hw_params_free)> owner(choice,
                                                                                      snd_pcm_hw_params_free);
  check(snd_pcm_hw_params_any(pcm, choice));
  check(snd_pcm_hw_params_set_access(pcm, choice, SND_PCM_ACCESS_RW_INTERLEAVED));
  check(snd_pcm_hw_params_set_format(pcm, choice, SND_PCM_FORMAT_S16_LE));
  if (next_try_ == Clock::time_point()) {
    check(snd_pcm_hw_params_set_channels_near(pcm, choice, &channels_));
    check(snd_pcm_hw_params_set_rate_near(pcm, choice, &rate_, nullptr));
  }
  // A device that comes back must fit the track.
  check(snd_pcm_hw_params_set_channels(pcm, choice, channels_));
  check(snd_pcm_hw_params_set_rate(pcm, choice, rate_, 0));
  unsigned period_microseconds = 20'000;
  unsigned buffer_microseconds = 2'000'000;
  check(snd_pcm_hw_params_set_period_time_near(pcm, choice, &period_microseconds, nullptr));
  check(snd_pcm_hw_params_set_buffer_time_near(pcm, choice, &buffer_microseconds, nullptr));
  check(snd_pcm_hw_params(pcm, choice));
  device_ = std::move(device);
}

Track Microphone::track() const {
  const int rate = static_cast<int>(rate_);
  Track track(DeviceStream(AVMEDIA_TYPE_AUDIO, AV_CODEC_ID_PCM_S16LE, {1, rate}).stream());
  track.index = index_;
  AVCodecParameters& sound = *track.parameters;
  sound.format = AV_SAMPLE_FMT_S16;
  sound.sample_rate = rate;
  sound.bits_per_coded_sample = 16;
  sound.block_align = 2 * static_cast<int>(channels_);
  av_channel_layout_default(&sound.ch_layout, static_cast<int>(channels_));
  return track;
}

PacketPtr Microphone::read(std::int64_t now) {
  snd_pcm_t* pcm = device_.get();
  if (snd_pcm_state(pcm) == SND_PCM_STATE_PREPARED) {
    check(snd_pcm_start(pcm));
    next_sample_.reset();
  }
  snd_pcm_sframes_t samples = 0;
  snd_pcm_sframes_t delay = 0;
  const int state = snd_pcm_avail_delay(pcm, &samples, &delay);
  if (state == -EPIPE || state == -ESTRPIPE) {  // Its buffer ran over, or the machine slept.
    check(snd_pcm_prepare(pcm));
    return nullptr;
  }
  check(state);
  if (samples <= 0) return nullptr;
  PacketPtr packet = make_packet();
  io::check(av_new_packet(packet.get(), static_cast<int>(check(snd_pcm_frames_to_bytes(pcm, samples)))),
            "Cannot record sound");
  samples = snd_pcm_readi(pcm, packet->data, samples);
  if (samples == 0 || samples == -EAGAIN || samples == -EPIPE || samples == -ESTRPIPE) return nullptr;
  av_shrink_packet(packet.get(), static_cast<int>(snd_pcm_frames_to_bytes(pcm, check(samples))));

  // Samples are counted, which has no jitter, until the device's clock has drifted from the pictures'.
  const std::int64_t by_clock = av_rescale(now, rate_, AV_TIME_BASE) - std::max(delay, samples);
  const std::int64_t tolerance = rate_ / 10;
  if (!next_sample_ || by_clock > *next_sample_ + tolerance)
    next_sample_ = std::max<std::int64_t>(by_clock, 0);
  if (by_clock < *next_sample_ - tolerance) return nullptr;
  packet->stream_index = index_;
  packet->flags |= AV_PKT_FLAG_KEY;
  packet->pts = packet->dts = *next_sample_;
  packet->duration = samples;
  *next_sample_ += samples;
  return packet;
}

PacketPtr Microphone::collect(std::int64_t now) {
  try {
    if (!device_ && Clock::now() >= next_try_) open();
    if (device_) return read(now);
  } catch (const Error& error) {
    if (device_) spdlog::warn("{} The pictures go on without sound.", error.what());
    device_.reset();
    next_try_ = Clock::now() + std::chrono::seconds(2);
  }
  return nullptr;
}

}  // namespace framefuse::io
