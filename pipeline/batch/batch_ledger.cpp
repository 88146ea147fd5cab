#include "pipeline/batch/batch_ledger.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <random>
#include <sstream>

namespace framefuse {
namespace {

namespace fs = std::filesystem;

// A file is this line, then a line for each entry.
constexpr std::string_view title = "framefuse batch ledger ";
constexpr std::string_view version = "1";

[[noreturn]] void fail(const char* action, const fs::path& path, const std::string& cause) {
  throw Error(fmt::format("Cannot {} the list of finished files, \"{}\": {}.", action, path.string(), cause));
}

/// False for a line without its end, whose writer was killed or is still writing.
bool read_whole_line(std::istream& file, std::string& line) {
  return std::getline(file, line) && !file.eof();
}

}  // namespace

BatchLedger::BatchLedger(const fs::path& outputs) : folder_(outputs / ".framefuse-batch") {
  std::error_code error;
  for (const fs::directory_entry& file : fs::directory_iterator(folder_, error)) {
    if (file.path().extension() == ".ledger") read(file.path());
  }
  if (error && error != std::errc::no_such_file_or_directory) fail("read", folder_, error.message());
}

void BatchLedger::read(const fs::path& path) {
  std::ifstream file(path);
  if (!file) fail("read", path, std::generic_category().message(errno));
  std::string line;
  if (!read_whole_line(file, line) || !line.starts_with(title)) return;
  if (line.substr(title.size()) != version) fail("read", path, "a later release of framefuse wrote it");
  while (read_whole_line(file, line)) {
    Entry entry;
    if (std::istringstream(line) >> std::hex >> entry.name >> entry.output >> entry.origin >> entry.input >>
        entry.settings >> std::dec >> entry.damaged) {
      entries_.emplace(entry.name, entry);
    }
  }
}

const BatchLedger::Entry* BatchLedger::find(Fingerprint name, Fingerprint output) const {
  for (auto [entry, end] = entries_.equal_range(name); entry != end; ++entry) {
    if (entry->second.output == output) return &entry->second;
  }
  return nullptr;
}

void BatchLedger::add(const Entry& entry) {
  const std::lock_guard lock(mutex_);
  if (!own_.is_open()) {
    std::error_code unknown;  // Opening the file gives the cause.
    fs::create_directory(folder_, unknown);
    std::random_device random;
    own_.open(folder_ / fmt::format("{:08x}{:08x}.ledger", random(), random()), std::ios::app);
    own_ << title << version << '\n';
  }
  own_ << fmt::format("{:016x} {:016x} {:016x} {:016x} {:016x} {}\n", entry.name, entry.output, entry.origin,
                      entry.input, entry.settings, entry.damaged)
       << std::flush;
  if (own_) return;
  const std::string cause = std::generic_category().message(errno);
  own_.close();  // Nothing may follow half a line.
  fail("write", folder_, cause);
}

}  // namespace framefuse
