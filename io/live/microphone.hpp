#pragma once

#include "io/frame.hpp"
#include "io/media.hpp"

using snd_pcm_t = struct _snd_pcm;

namespace framefuse::io {

/// Records from an ALSA device. It has no thread, so collect often: some devices keep a third of a second.
class Microphone {
 public:
  /// Throws Error where the device does not open. Its packets get the stream index `index`.
  Microphone(std::string name, int index);

  [[nodiscard]] Track track() const;

  /// The sound since the last call, timed by `now`, in microseconds; null where there is none. Never waits.
  /// A device that fails is logged, and opened again every few seconds.
  PacketPtr collect(std::int64_t now);

 private:
  struct Close {
    void operator()(snd_pcm_t* device) const;
  };

  void open();
  PacketPtr read(std::int64_t now);
  long check(long result) const;

  std::string name_;
  int index_;
  unsigned rate_ = 48000;
  unsigned channels_ = 2;
  std::unique_ptr<snd_pcm_t, Close> device_;
  std::optional<std::int64_t> next_sample_;
  Clock::time_point next_try_;
};

}  // namespace framefuse::io
