#pragma once

#include <fstream>
#include <mutex>
#include <unordered_map>

#include "pipeline/fingerprint.hpp"

namespace framefuse {

/// What batches have written into a folder. Each process appends to a file of its own and reads everyone's,
/// so none needs a lock. An entry is made before its output gets its name, and counts only while a file
/// that matches it has that name: a kill at any moment leaves nothing untrue.
class BatchLedger {
 public:
  struct Entry {
    Fingerprint name = 0;    ///< The output's path in the folder.
    Fingerprint output = 0;  ///< The file.
    Fingerprint origin = 0;  ///< The input's path from the folder.
    Fingerprint input = 0;   ///< The file.
    Fingerprint settings = 0;
    std::int64_t damaged = 0;
  };

  /// Writes nothing. Throws Error where the ledger cannot be read, or is of a later format.
  explicit BatchLedger(const std::filesystem::path& outputs);

  /// Among the entries that were there at the start; null for a file that no batch wrote like this.
  [[nodiscard]] const Entry* find(Fingerprint name, Fingerprint output) const;
  /// Whether a batch ever wrote a file of this name.
  [[nodiscard]] bool knows(Fingerprint name) const { return entries_.contains(name); }

  /// From any thread. Throws Error.
  void add(const Entry& entry);

 private:
  void read(const std::filesystem::path& path);

  std::filesystem::path folder_;
  std::unordered_multimap<Fingerprint, Entry> entries_;
  std::mutex mutex_;
  std::ofstream own_;
};

}  // namespace framefuse
