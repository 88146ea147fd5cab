#pragma once

#include "kernels/cpu/sweep_runner.hpp"

namespace framefuse {

/// Keeps the rows of a source around a strip as floats, so that an operation reads them with no regard for
/// layout or edges, and each sample is converted once as strips go down.
class SourceWindow {
 public:
  /// Takes its share of a workspace by adding to `needs`.
  SourceWindow(const SourceRef& source, int reach, const Routines& routines, Workspace::Needs& needs);

  /// Of its Window in a workspace.
  [[nodiscard]] int index() const { return index_; }

  /// For a new frame or job.
  void forget(Workspace& workspace) const { workspace.staged[index_] = {}; }
  /// Overwrites the workspace's first spare row.
  void move_to(const Strip& strip, const Source::Samples& samples, Workspace& workspace) const;

 private:
  void stage(const Strip& strip, const Source::Samples& samples, int y, float* row, float* spare) const;

  const Routines* routines_;
  Layout layout_;
  int reach_;
  int index_;
  int first_row_;
  int rows_;  ///< A power of two.
};

}  // namespace framefuse
