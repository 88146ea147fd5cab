#include "app/console.hpp"

#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string>
#include <string_view>

#include "app/job_text.hpp"

namespace framefuse::app {
namespace {

constexpr double seconds_between_lines = 5;

bool on_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

int terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

/// Log lines come from any thread. Each wipes the bar, takes its place, and draws it again below.
class ConsoleSink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  const bool terminal = on_terminal();

  void set_bar(std::string bar) {
    const std::lock_guard lock(mutex_);
    write(wipe() + bar);
    bar_ = std::move(bar);
  }

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    const std::string_view text(message.payload.data(), message.payload.size());
    write(wipe() + label(message.level) + std::string(text) + '\n' + bar_);
  }
  void flush_() override {}

  [[nodiscard]] std::string wipe() const { return bar_.empty() ? "" : "\r\x1b[K"; }

  [[nodiscard]] std::string label(spdlog::level::level_enum level) const {
    if (level < spdlog::level::warn) return {};
    const bool warning = level == spdlog::level::warn;
    std::string word = warning ? "warning: " : "error: ";
    if (!terminal || std::getenv("NO_COLOR") != nullptr) return word;
    return (warning ? "\x1b[1;33m" : "\x1b[1;31m") + word + "\x1b[0m";
  }

  /// A job goes on when nobody reads its log, so a failure here is ignored.
  static void write(const std::string& text) {
    static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr));
  }

  std::string bar_;
};

Console::Console() : sink_(std::make_shared<ConsoleSink>()) {
  spdlog::set_default_logger(std::make_shared<spdlog::logger>("framefuse", sink_));
}

void Console::set_verbosity(Verbosity verbosity) {
  verbosity_ = verbosity;
  if (verbosity == Verbosity::quiet) spdlog::set_level(spdlog::level::warn);
  if (verbosity == Verbosity::verbose) spdlog::set_level(spdlog::level::debug);
}

void Console::show_progress(const Progress& progress) {
  show(progress_line(progress), progress.live ? std::nullopt : progress.fraction, progress.seconds);
}

void Console::show_progress(const BatchProgress& progress) {
  show(progress_line(progress), progress.fraction, progress.seconds);
}

void Console::show(const std::string& line, std::optional<double> fraction, double seconds) {
  if (verbosity_ == Verbosity::quiet) return;
  if (sink_->terminal) {
    sink_->set_bar(progress_bar(line, fraction, terminal_columns()));
  } else if (seconds - last_line_seconds_ >= seconds_between_lines) {
    last_line_seconds_ = seconds;
    spdlog::info(line);
  }
}

void Console::clear_progress() { sink_->set_bar({}); }

}  // namespace framefuse::app
