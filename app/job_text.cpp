#include "app/job_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace framefuse::app {
namespace {

std::string clock_time(double seconds) {
  const long whole = std::lround(seconds);
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string frame_count(std::int64_t frames) {
  return fmt::format("{} frame{}", frames, frames == 1 ? "" : "s");
}

std::string rate(std::int64_t frames, double seconds) {
  const double fps = frames_per_second(frames, seconds);
  return fmt::format("{:.{}f} fps", fps, fps < 100 ? 1 : 0);
}

std::string live_text(const LiveFigures& live) {
  return fmt::format("latency p50 {:.1f} ms, p99 {:.1f} ms, {} dropped", 1000 * live.latency.p50,
                     1000 * live.latency.p99, live.dropped);
}

}  // namespace

double frames_per_second(std::int64_t frames, double seconds) {
  return seconds > 0 ? static_cast<double>(frames) / seconds : 0;
}

std::string progress_line(const Progress& progress) {
  const std::string done = frame_count(progress.frames) + ", " + rate(progress.frames, progress.seconds);
  if (progress.live)
    return done + ", " + (progress.live->has_signal ? live_text(*progress.live) : "no signal");
  if (!progress.fraction) return fmt::format("{}, {} so far", done, clock_time(progress.seconds));
  const double fraction = std::clamp(*progress.fraction, 0.0, 1.0);
  const bool can_estimate = fraction > 0 && progress.frames > 0;
  return fmt::format("{}%, {}, {} left", static_cast<int>(fraction * 100), done,
                     can_estimate ? clock_time(progress.seconds * (1 - fraction) / fraction) : "-:--");
}

std::string progress_bar(const Progress& progress, int columns) {
  constexpr int room_for_text = 50;
  constexpr int narrowest = 5;
  constexpr int widest = 40;
  std::string text = progress_line(progress);
  if (const int width = std::min(columns - room_for_text, widest);
      progress.fraction && !progress.live && width >= narrowest) {
    const int filled = static_cast<int>(std::clamp(*progress.fraction, 0.0, 1.0) * width);
    text = fmt::format("[{:.<{}}] {}", std::string(filled, '#'), width, text);
  }
  return text.substr(0, std::max(columns - 1, 1));
}

std::string summary(const Report& report) {
  std::string text = fmt::format("{}: {} in {:.2f} s ({}, {} back end)",
                                 report.interrupted ? "Interrupted" : "Done", frame_count(report.frames),
                                 report.seconds, rate(report.frames, report.seconds), report.backend);
  if (report.live) text += ", " + live_text(*report.live);
  if (!report.limiting_stage.empty()) text += ", limited by " + report.limiting_stage;
  if (!report.written.empty()) text += ". Wrote " + report.written.string();
  return text;
}

}  // namespace framefuse::app
