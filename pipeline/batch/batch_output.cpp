#include "pipeline/batch/batch_output.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <random>

namespace framefuse {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot_write(const fs::path& path, const std::string& cause) {
  throw Error(fmt::format("Cannot write \"{}\": {}.", path.string(), cause));
}

fs::path staging_folder(const fs::path& output) {
  return output.parent_path() /
         fmt::format(".framefuse-{:016x}", fingerprint_of_text(output.filename().native()));
}

/// Returns 0 or an errno.
int store_on_disk(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return errno;
  const int error = fdatasync(file) == 0 || errno == EINVAL ? 0 : errno;
  close(file);
  return error;
}

}  // namespace

BatchOutput::BatchOutput(const fs::path& folder, const fs::path& name, const BatchLedger::Entry& wanted,
                         BatchLedger& ledger, bool overwrite)
    : path_(folder / name),
      aside_(folder / ".framefuse-replaced" / name),
      wanted_(wanted),
      ledger_(&ledger),
      overwrite_(overwrite),
      found_(look()) {
  if (!found_) return;
  const BatchLedger::Entry* entry = ledger.find(wanted.name, *found_);
  const bool same_input = entry != nullptr && entry->input == wanted.input;
  if (same_input && entry->settings == wanted.settings) finished_ = entry;
  replaceable_ = same_input;
  superseded_ = !same_input && entry != nullptr && entry->origin == wanted.origin;
  if (replaceable_ || superseded_ || overwrite) return;
  const char* state = entry != nullptr            ? "was made from another input"
                      : ledger.knows(wanted.name) ? "has changed since a batch wrote it"
                                                  : "exists, and no batch wrote it";
  throw Error(fmt::format("The output \"{}\" {}. Add -y to replace it.", path_.string(), state));
}

std::optional<Fingerprint> BatchOutput::look() const {
  std::error_code unknown;  // Writing gives the cause.
  const fs::file_status status = fs::symlink_status(path_, unknown);
  if (!fs::exists(status)) return std::nullopt;
  if (fs::is_directory(status)) cannot_write(path_, "it is a folder");
  try {
    return fingerprint_of_file(path_);
  } catch (const Error&) {
    return Fingerprint{};  // A broken link or an unreadable file, which no entry matches.
  }
}

/// The input that it came from is gone, as when another memory card has the same names.
void BatchOutput::set_aside() const {
  std::error_code error;
  fs::path free = aside_;
  for (int number = 2; fs::exists(fs::symlink_status(free, error)); ++number)
    free.replace_filename(
        fmt::format("{}.{}{}", aside_.stem().string(), number, aside_.extension().string()));
  fs::create_directories(free.parent_path(), error);
  fs::rename(path_, free, error);
  if (error) cannot_write(free, error.message());
  spdlog::warn(R"(the input of "{}" has changed; the earlier output is now "{}")", path_.string(),
               free.string());
}

void BatchOutput::install(const fs::path& staged, std::int64_t damaged) const {
  BatchLedger::Entry entry = wanted_;
  entry.output = fingerprint_of_file(staged);
  entry.damaged = damaged;
  ledger_->add(entry);

  std::error_code error;
  if (const std::optional<Fingerprint> now = look()) {
    const bool expendable = replaceable_ && now == found_;
    const bool is_kept = superseded_ && now == found_ && !overwrite_;
    if (!expendable && !is_kept && !overwrite_)
      cannot_write(path_, "something else has written it meanwhile. Add -y to replace it");
    // Only where a file of the user's is at stake is it worth waiting for the disk.
    if (const int cause = expendable || is_kept ? 0 : store_on_disk(staged); cause != 0)
      cannot_write(path_, std::generic_category().message(cause));
    // A private file stays private. Not every file system has permissions.
    if (const fs::file_status old = fs::status(path_, error); fs::exists(old))
      fs::permissions(staged, old.permissions(), error);
    if (is_kept) set_aside();
  }
  fs::rename(staged, path_, error);
  if (error) cannot_write(path_, error.message());
}

Staging::Staging(const fs::path& output) {
  const fs::path folder = staging_folder(output);
  std::error_code error;
  const bool is_new = fs::create_directories(folder, error);
  if (error) cannot_write(output, error.message());
  // Where the file system has no locks, the random name keeps a batch from installing another's file.
  file_ = folder / fmt::format("{:08x}{}", std::random_device()(), output.extension().string());
  lock_ = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (lock_ < 0) cannot_write(output, std::generic_category().message(errno));
  if (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(lock_);
    cannot_write(output, "another batch is writing it");
  }
  if (is_new) return;
  for (const fs::directory_entry& left : fs::directory_iterator(folder, error)) fs::remove_all(left, error);
}

Staging::~Staging() {
  if (std::error_code ignored; !fs::remove(file_.parent_path(), ignored))
    fs::remove_all(file_.parent_path(), ignored);
  close(lock_);
}

void Staging::clear_away(const fs::path& output) {
  if (std::error_code unknown; !fs::exists(staging_folder(output), unknown)) return;
  try {
    const Staging taken_over(output);
  } catch (const Error& error) {
    spdlog::debug("{}", error.what());
  }
}

}  // namespace framefuse
