#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

#include "framefuse/error.hpp"

namespace framefuse {

/// Throws Error: "cannot ACTION: cause".
[[noreturn]] inline void throw_system_error(const std::string& action, int error = errno) {
  throw Error("cannot " + action + ": " + std::generic_category().message(error));
}

/// Owns a file descriptor.
class Descriptor {
 public:
  /// Takes the result of the system call that was to do `action`, and throws Error where that failed.
  Descriptor(int result, const char* action) : number_(result) {
    if (result < 0) throw_system_error(action);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { ::close(number_); }

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

}  // namespace framefuse
