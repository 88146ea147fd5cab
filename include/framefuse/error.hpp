#pragma once

#include <stdexcept>

namespace framefuse {

/// Every failure that framefuse reports. `what()` names the cause and is fit to show to a user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The arguments, the configuration or a user's kernel is wrong. No output has been touched.
class ConfigError : public Error {
 public:
  using Error::Error;
};

}  // namespace framefuse
