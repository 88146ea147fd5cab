#include "io/libav.hpp"

extern "C" {
#include <libavutil/avstring.h>
}

#include <spdlog/spdlog.h>

#include <array>
#include <atomic>
#include <mutex>
#include <utility>

#include "framefuse/error.hpp"

namespace framefuse::io {
namespace {

std::atomic<CodecListener> codec_listener = nullptr;

bool is_of_class(const void* object, const AVClass* kind) {
  return object != nullptr && *static_cast<const AVClass* const*>(object) == kind;
}

Complaints& complaints() {
  thread_local Complaints of_this_thread;
  return of_this_thread;
}

void record(void* object, int level, const std::string& text) {
  constexpr std::size_t warning_bytes = 4096;
  Complaints& kept = complaints();
  if (level <= AV_LOG_ERROR) {
    if (kept.error.empty()) kept.error = text;
    if (is_of_class(object, avformat_get_class())) ++kept.container_errors;
  } else if (level <= AV_LOG_WARNING && kept.warnings.size() < warning_bytes) {
    kept.warnings += text + '\n';
  }
}

void log_from_libav(void* object, int level, const char* format, va_list arguments) noexcept {
  level &= 0xff;  // The bits above hold a colour.
  if (level > AV_LOG_INFO) return;
  std::array<char, 512> line{};
  if (std::vsnprintf(line.data(), line.size(), format, arguments) < 0) return;
  std::string text = line.data();
  for (char& letter : text) {
    if (static_cast<unsigned char>(letter) < ' ') letter = ' ';
  }
  text.erase(text.find_last_not_of(" .!") + 1);
  if (text.empty()) return;
  spdlog::debug("libav: {}", text);
  record(object, level, text);
  if (const CodecListener listener = codec_listener;
      listener != nullptr && is_of_class(object, avcodec_get_class())) {
    listener(*static_cast<const AVCodecContext*>(object), text);
  }
}

}  // namespace

Dictionary::Dictionary(const AVDictionary* entries) {
  check(av_dict_copy(&entries_, entries, 0), "Cannot copy tags");
}

Dictionary& Dictionary::operator=(Dictionary other) noexcept {
  std::swap(entries_, other.entries_);
  return *this;
}

void Dictionary::set(const std::string& key, const std::string& value) {
  check(av_dict_set(&entries_, key.c_str(), value.c_str(), 0), "Cannot set an option");
}

void Dictionary::erase_prefix(const char* prefix) {
  while (const AVDictionaryEntry* entry = av_dict_get(entries_, prefix, nullptr, AV_DICT_IGNORE_SUFFIX)) {
    check(av_dict_set(&entries_, std::string(entry->key).c_str(), nullptr, 0), "Cannot remove a tag");
  }
}

std::string Dictionary::get(const char* key) const {
  const AVDictionaryEntry* entry = av_dict_get(entries_, key, nullptr, 0);
  return entry != nullptr ? entry->value : "";
}

void Dictionary::copy_to(AVDictionary*& target) const {
  check(av_dict_copy(&target, entries_, 0), "Cannot copy tags");
}

FramePtr make_heap_frame(AVPixelFormat format, int width, int height) {
  FramePtr frame = make_frame();
  frame->format = format;
  frame->width = width;
  frame->height = height;
  check(av_frame_get_buffer(frame.get(), 0), "Cannot allocate a picture");
  return frame;
}

void capture_libav_log() {
  static std::once_flag once;
  std::call_once(once, [] { av_log_set_callback(log_from_libav); });
}

void listen_to_codecs(CodecListener listener) { codec_listener = listener; }

Complaints take_complaints() { return std::exchange(complaints(), {}); }

std::string error_text(int code) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av_strerror(code, text.data(), text.size());  // Writes the number where it knows no text.
  const std::string logged = take_complaints().error;
  return logged.empty() ? text.data() : fmt::format("{} ({})", text.data(), logged);
}

int check(int result, std::string_view action) {
  if (result < 0) throw Error(fmt::format("{}: {}.", action, error_text(result)));
  take_complaints();
  return result;
}

bool received(int result, std::string_view action) {
  if (result == AVERROR(EAGAIN) || result == AVERROR_EOF) return false;
  check(result, action);
  return true;
}

AVIOInterruptCB interrupt_on(std::stop_token& stop) {
  return {[](void* token) { return static_cast<std::stop_token*>(token)->stop_requested() ? 1 : 0; }, &stop};
}

void shift_times(AVPacket& packet, std::int64_t ticks) {
  if (packet.pts != AV_NOPTS_VALUE) packet.pts = av_sat_add64(packet.pts, ticks);
  if (packet.dts != AV_NOPTS_VALUE) packet.dts = av_sat_add64(packet.dts, ticks);
}

bool is_one_of(const char* name, const char* list) { return av_match_name(name, list) != 0; }

}  // namespace framefuse::io
