#pragma once

// Ownership and error handling for libav. Only io/ includes this.

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
}

#include <memory>
#include <new>
#include <stop_token>
#include <string>
#include <string_view>

namespace framefuse::io {

template <typename T, void (*Free)(T**)>
struct LibavDeleter {
  void operator()(T* object) const { Free(&object); }
};
template <typename T, void (*Free)(T**)>
using LibavPtr = std::unique_ptr<T, LibavDeleter<T, Free>>;

using FramePtr = LibavPtr<AVFrame, av_frame_free>;
using PacketPtr = LibavPtr<AVPacket, av_packet_free>;
using CodecPtr = LibavPtr<AVCodecContext, avcodec_free_context>;
using ParametersPtr = LibavPtr<AVCodecParameters, avcodec_parameters_free>;

inline constexpr AVRational microseconds{1, AV_TIME_BASE};

/// Passes on the result of a libav allocation, or throws where it failed.
template <typename T>
T* allocated(T* object) {
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

inline FramePtr make_frame() { return FramePtr(allocated(av_frame_alloc())); }
inline PacketPtr make_packet() { return PacketPtr(allocated(av_packet_alloc())); }
inline CodecPtr make_codec(const AVCodec* codec) {
  return CodecPtr(allocated(avcodec_alloc_context3(codec)));
}

/// A picture outside the ring, with undefined pixels.
FramePtr make_heap_frame(AVPixelFormat format, int width, int height);

class Dictionary {
 public:
  Dictionary() = default;
  explicit Dictionary(const AVDictionary* entries);
  Dictionary(const Dictionary& other) : Dictionary(other.entries_) {}
  Dictionary& operator=(Dictionary other) noexcept;
  ~Dictionary() { av_dict_free(&entries_); }

  void set(const std::string& key, const std::string& value);
  /// Removes every key that starts with `prefix`, in any letter case.
  void erase_prefix(const char* prefix);
  /// Empty for a missing key.
  [[nodiscard]] std::string get(const char* key) const;
  [[nodiscard]] bool has(const char* key) const { return av_dict_get(entries_, key, nullptr, 0) != nullptr; }
  void copy_to(AVDictionary*& target) const;
  /// For libav calls that take the options they know out of the dictionary.
  AVDictionary** address() { return &entries_; }

 private:
  AVDictionary* entries_ = nullptr;
};

/// Sends libav's log to spdlog at debug level. May be called any number of times.
void capture_libav_log();

/// Shows `listener` each line that any codec logs, on the thread that logs it. There is one listener.
using CodecListener = void (*)(const AVCodecContext& codec, std::string_view line);
void listen_to_codecs(CodecListener listener);

/// What libav has logged on this thread since the last `check` or `take_complaints`.
struct Complaints {
  std::string error;     ///< The first, which tends to name the cause.
  std::string warnings;  ///< The first few, one a line.
  int container_errors = 0;
};
Complaints take_complaints();

/// The text of a libav error code, with the error that libav has logged on this thread.
std::string error_text(int code);

/// Throws Error, as "`action`: cause", for a negative `result`; otherwise returns it.
int check(int result, std::string_view action);

/// For the receive half of libav's send and receive: false where there is nothing more for now.
bool received(int result, std::string_view action);

/// Lets `stop`, which must outlive the context, end libav's network waits.
AVIOInterruptCB interrupt_on(std::stop_token& stop);

/// Adds `ticks` to the times that `packet` has.
void shift_times(AVPacket& packet, std::int64_t ticks);

/// Whether `name` is in a comma-separated list.
bool is_one_of(const char* name, const char* list);

}  // namespace framefuse::io
