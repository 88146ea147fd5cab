#pragma once

#include <filesystem>
#include <set>
#include <stop_token>
#include <vector>

#include "kernels/descriptor.hpp"

namespace framefuse {

/// Tells when files have been saved: written and closed, or renamed into place. It watches their folders,
/// since a rename replaces the file itself.
class SaveWatcher {
 public:
  SaveWatcher();

  /// Replaces the files watched. A link is watched both where it lies and where it leads.
  void watch(const std::vector<std::filesystem::path>& files);

  enum class Change {
    stopped,
    saved,
    neighbour_saved,  ///< Another file in the same folders.
  };
  /// Waits until a save is over and no watched file is half-written.
  Change wait(const std::stop_token& stop);

  /// Whether a watched file has been touched since `wait` returned, so that what was read may be partial.
  bool touched_again();

 private:
  using Entry = std::pair<int, std::string>;  ///< A folder's watch, and a name in it.

  bool take_events(int milliseconds);

  Descriptor events_;
  Descriptor wake_;
  std::set<Entry> files_;
  std::set<Entry> being_written_;
  bool saved_ = false;
  bool neighbour_saved_ = false;
};

}  // namespace framefuse
