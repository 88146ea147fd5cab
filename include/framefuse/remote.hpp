#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "framefuse/job.hpp"

namespace framefuse {

/// One key of a running filter. Values are text, as in an INI file.
struct Knob {
  enum class Kind {
    number,
    integer,
    boolean,
    choice,
    path,  ///< This and `text`, which includes code, are set only by the configuration.
    text,
  };

  std::string key;
  Kind kind = Kind::text;
  std::string help;
  std::string value;
  std::string initial;  ///< The default.
  double minimum = 0;
  double maximum = 0;
  std::vector<std::string> choices;
  bool limits = false;  ///< One of the keys, common to most filters, that limit or weaken it.
};

struct FilterKnobs {
  std::string name;
  std::string type;
  std::string help;
  std::vector<Knob> knobs;  ///< Among them `enabled`, the filter's switch.
};

/// The chain that is running.
struct Tuning {
  std::vector<FilterKnobs> filters;  ///< In order, those that are off too.
  std::filesystem::path file;        ///< The INI file; may be empty.
  bool unsaved = false;              ///< `Remote::set` has changed a value that is not in the file.
  std::string reload_error;          ///< Why the files as last saved are not running; empty if they are.
};

/// One frame as it entered and left the filters: upright JPEG files, shrunk to fit 1280 x 1280.
struct Comparison {
  std::string before;
  std::string after;
};

/// A handle on a running job; see `JobControl::attach`. Any thread may call it.
class Remote {
 public:
  virtual ~Remote() = default;

  [[nodiscard]] virtual Tuning tuning() const = 0;
  /// What `JobControl::on_progress` was last given.
  [[nodiscard]] virtual Progress progress() const = 0;

  /// Checks `value` as in an INI file and returns once the next frame will use it. Throws ConfigError or
  /// Error, with the chain unchanged, for a wrong value, a path or text, or a chain that cannot be built.
  virtual void set(const std::string& filter, const std::string& key, const std::string& value) = 0;

  /// Writes what `set` has changed to the INI file in one step, and keeps its comments and order. Throws
  /// Error where it cannot, and after saving the rest where a changed filter is not in the file.
  virtual void save() = 0;

  /// Waits for the next frame, and encodes it on the calling thread. Nothing where none came in time.
  /// Between calls the job does no work for it.
  virtual std::optional<Comparison> compare(std::chrono::milliseconds patience) = 0;

  /// Whether the input is a file that plays in real time.
  [[nodiscard]] virtual bool can_seek() const = 0;
  /// Goes to a fraction of the input, from 0 to 1. Throws Error where it cannot.
  virtual void seek(double fraction) = 0;
};

}  // namespace framefuse
