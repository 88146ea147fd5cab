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

std::string counted(std::integral auto count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string frame_count(std::int64_t frames) { return counted(frames, "frame"); }

std::string percent_and_time_left(double fraction, double seconds, const std::string& between, bool begun) {
  fraction = std::clamp(fraction, 0.0, 1.0);
  return fmt::format("{}%, {}, {} left", static_cast<int>(fraction * 100), between,
                     fraction > 0 && begun ? clock_time(seconds * (1 - fraction) / fraction) : "-:--");
}

std::string first_names(const std::vector<std::filesystem::path>& files, std::size_t most) {
  std::string text;
  for (std::size_t index = 0; index < std::min(files.size(), most); ++index)
    text += (index > 0 ? ", " : "") + printable(files[index]);
  return files.size() > most ? fmt::format("{} and {} more", text, files.size() - most) : text;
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
  return percent_and_time_left(*progress.fraction, progress.seconds, done, progress.frames > 0);
}

std::string progress_line(const BatchProgress& progress) {
  std::string done = fmt::format("{} of {}", progress.ended, counted(progress.files, "file"));
  if (progress.failed > 0) done += fmt::format(", {} failed", progress.failed);
  return percent_and_time_left(progress.fraction, progress.seconds, done, true);
}

std::string progress_bar(std::string text, std::optional<double> fraction, int columns) {
  constexpr int room_for_text = 50;
  constexpr int narrowest = 5;
  constexpr int widest = 40;
  if (const int width = std::min(columns - room_for_text, widest); fraction && width >= narrowest) {
    const int filled = static_cast<int>(std::clamp(*fraction, 0.0, 1.0) * width);
    text = fmt::format("[{:.<{}}] {}", std::string(filled, '#'), width, text);
  }
  return text.substr(0, std::max(columns - 1, 1));
}

std::string summary(const Report& report) {
  std::string text =
      fmt::format("{}: {} in {:.2f} s ({}{})", report.interrupted ? "Interrupted" : "Done",
                  frame_count(report.frames), report.seconds, rate(report.frames, report.seconds),
                  report.backend.empty() ? "" : ", " + report.backend + " back end");
  if (report.live) text += ", " + live_text(*report.live);
  if (!report.limiting_stage.empty()) text += ", limited by " + report.limiting_stage;
  if (!report.written.empty()) text += ". Wrote " + report.written.string();
  return text;
}

std::string summary(const BatchReport& report) {
  std::string text = fmt::format("{}: {} written", report.interrupted ? "Interrupted" : "Done",
                                 counted(count_of(report, Outcome::done), "file"));
  const auto add = [&](std::size_t count, const char* what) {
    if (count > 0) text += fmt::format(", {} {}", count, what);
  };
  add(count_of(report, Outcome::skipped), "skipped as finished");
  add(count_damaged(report), "with damaged input");
  add(count_of(report, Outcome::failed), "failed");
  add(count_of(report, Outcome::left), "left for the next run");
  text += fmt::format(", in {:.2f} s", report.seconds);
  if (report.jobs > 0) text += fmt::format(" ({} at once, {} back end)", report.jobs, report.backend);

  std::vector<std::filesystem::path> failed;
  for (const BatchFile& file : report.files) {
    if (file.outcome == Outcome::failed) failed.push_back(file.input);
  }
  return failed.empty() ? text : text + ". Failed: " + first_names(failed, 20);
}

std::string damage_text(std::int64_t damaged) {
  return fmt::format("part of the input is damaged: {} of its packets and frames could not be read whole.",
                     damaged);
}

std::string passed_over_text(const std::vector<std::filesystem::path>& files) {
  return "passed over, as neither video nor picture: " + first_names(files, 3);
}

std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
  return text;
}

std::size_t count_of(const BatchReport& report, Outcome outcome) {
  return std::ranges::count(report.files, outcome, &BatchFile::outcome);
}

std::size_t count_damaged(const BatchReport& report) {
  return std::ranges::count_if(report.files, [](const BatchFile& file) { return file.report.damaged > 0; });
}

}  // namespace framefuse::app
