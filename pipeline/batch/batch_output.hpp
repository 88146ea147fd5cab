#pragma once

#include <optional>

#include "pipeline/batch/batch_ledger.hpp"

namespace framefuse {

/// One output of a batch: whether it has to be made, and may be.
class BatchOutput {
 public:
  /// `wanted` lacks only `output` and `damaged`. Throws Error where the file at `path` is not to be replaced.
  BatchOutput(const std::filesystem::path& folder, const std::filesystem::path& name,
              const BatchLedger::Entry& wanted, BatchLedger& ledger, bool overwrite);

  /// The entry of the file that is there, if that is the wanted one.
  [[nodiscard]] const BatchLedger::Entry* finished() const { return finished_; }

  /// Enters `staged` in the ledger and gives it the output's name. Throws Error.
  void install(const std::filesystem::path& staged, std::int64_t damaged) const;

 private:
  [[nodiscard]] std::optional<Fingerprint> look() const;
  void set_aside() const;

  std::filesystem::path path_;
  std::filesystem::path aside_;
  BatchLedger::Entry wanted_;
  BatchLedger* ledger_;
  bool overwrite_;
  std::optional<Fingerprint> found_;
  const BatchLedger::Entry* finished_ = nullptr;
  bool replaceable_ = false;  ///< What was found can be made again.
  bool superseded_ = false;   ///< What was found came from an input that another has replaced.
};

/// A hidden folder beside an output, for all that a job writes. Its name follows from the output's, so the
/// next batch clears away what a killed one has left.
class Staging {
 public:
  /// Makes the folders above it too. Throws Error, also where another batch has it.
  explicit Staging(const std::filesystem::path& output);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  /// Where the job is to write.
  [[nodiscard]] const std::filesystem::path& file() const { return file_; }

  /// For an output that needs no job: removes what a killed batch has left beside it, if it can.
  static void clear_away(const std::filesystem::path& output);

 private:
  std::filesystem::path file_;
  int lock_ = -1;
};

}  // namespace framefuse
