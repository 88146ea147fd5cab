// Only in the shared library, where the linker sends calls of spdlog::default_logger_raw here. spdlog's own
// default logger belongs to the program, and writes to standard output, which may be carrying a video.
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace framefuse {

spdlog::logger* library_logger() asm("__wrap__ZN6spdlog18default_logger_rawEv");

spdlog::logger* library_logger() {
  static spdlog::logger logger = [] {
    spdlog::logger made("framefuse", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%n: %l: %v");
    made.set_level(spdlog::level::warn);
    return made;
  }();
  return &logger;
}

}  // namespace framefuse
