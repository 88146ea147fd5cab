#include "kernels/code_cache.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <optional>
#include <sstream>
#include <vector>

#include "kernels/embedded.hpp"

namespace framefuse {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t digest_size = 32;
constexpr std::size_t most_files = 4000;
constexpr std::size_t most_in_memory = 128;

std::atomic<std::int64_t> compilations;

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

const std::string& embedded_digest() {
  static const std::string value = [] {
    std::string all;
    for (const EmbeddedFile& file : embedded_files()) all += file.text;
    return digest(all);
  }();
  return value;
}

/// Nothing unless the folder is this user's alone: what it holds gets executed.
std::optional<fs::path> private_folder() {
  const char* cache_home = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  const bool has_cache_home = cache_home != nullptr && cache_home[0] == '/';
  if (!has_cache_home && home == nullptr) return std::nullopt;
  const fs::path folder = (has_cache_home ? fs::path(cache_home) : fs::path(home) / ".cache") / "framefuse";
  std::error_code ignored;
  fs::create_directories(folder.parent_path(), ignored);
  ::mkdir(folder.c_str(), S_IRWXU);  // The check below decides.
  struct stat status {};
  if (::stat(folder.c_str(), &status) != 0 || status.st_uid != ::geteuid() ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    spdlog::debug("compiled code is not cached: {} is missing or not private", folder.string());
    return std::nullopt;
  }
  return folder;
}

/// A file is the code, then a digest of the key and the code.
std::optional<std::string> read_entry(const fs::path& folder, const std::string& key) {
  std::ostringstream contents;
  contents << std::ifstream(folder / key, std::ios::binary).rdbuf();
  const std::string entry = contents.str();
  std::string code = entry.substr(0, entry.size() - std::min(entry.size(), digest_size));
  if (entry != code + digest(key + code)) return std::nullopt;
  return code;
}

void remove_oldest(const fs::path& folder) {
  std::error_code error;
  std::vector<std::pair<fs::file_time_type, fs::path>> files;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    files.emplace_back(entry.last_write_time(error), entry.path());
  }
  std::ranges::sort(files, std::greater());
  for (std::size_t index = most_files; index < files.size(); ++index) fs::remove(files[index].second, error);
}

void write_entry(const fs::path& folder, const std::string& key, const std::string& code) {
  const fs::path temporary = folder / fmt::format("{}.{}", key, ::gettid());
  std::ofstream(temporary, std::ios::binary)
      << code << digest(key + code);  // A short write fails its digest.
  std::error_code error;
  fs::rename(temporary, folder / key, error);
  if (error) fs::remove(temporary, error);
  remove_oldest(folder);
}

}  // namespace

std::string cached_code(const std::string& recipe, const std::function<std::string()>& compile) {
  static std::mutex mutex;
  static std::map<std::string, std::string> in_memory;
  const std::string key = digest(embedded_digest() + recipe);
  {
    const std::lock_guard lock(mutex);
    if (const auto found = in_memory.find(key); found != in_memory.end()) return found->second;
  }
  const std::optional<fs::path> folder = private_folder();
  std::optional<std::string> code = folder ? read_entry(*folder, key) : std::nullopt;
  if (!code) {
    const auto start = std::chrono::steady_clock::now();
    code = compile();
    ++compilations;
    spdlog::debug("compiled {} in {:.2f} s", key,
                  std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    if (folder) write_entry(*folder, key, *code);
  }
  const std::lock_guard lock(mutex);
  if (in_memory.size() >= most_in_memory) in_memory.erase(in_memory.begin());
  return in_memory[key] = std::move(*code);
}

std::int64_t compilation_count() { return compilations; }

}  // namespace framefuse
