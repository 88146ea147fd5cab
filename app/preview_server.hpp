#pragma once

#include <memory>
#include <string>

#include "framefuse/remote.hpp"

namespace framefuse::app {

/// Serves the preview page on 127.0.0.1, to those who know its address, for as long as it lives.
class PreviewServer {
 public:
  /// Throws Error.
  explicit PreviewServer(Remote& remote);
  PreviewServer(const PreviewServer&) = delete;
  PreviewServer& operator=(const PreviewServer&) = delete;
  ~PreviewServer();

  /// With the secret token in it.
  [[nodiscard]] std::string address() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace framefuse::app
