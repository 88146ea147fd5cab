#include "io/encode/destination.hpp"

extern "C" {
#include <libavutil/random_seed.h>
}

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "framefuse/error.hpp"
#include "io/settings.hpp"

namespace framefuse::io {
namespace {

namespace fs = std::filesystem;

/// The file that a symbolic link names, even if it does not exist yet: the link itself must stay.
fs::path follow_links(fs::path path) {
  constexpr int most_links = 40;
  std::error_code no_link;
  for (int count = 0; count < most_links; ++count) {
    const fs::path target = fs::read_symlink(path, no_link);
    if (no_link) break;
    path = path.parent_path() / target;
  }
  return path;
}

/// Returns 0 or an errno, which is EEXIST where `to` exists.
int rename_without_replacing(const fs::path& from, const fs::path& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return 0;
  if (errno != EINVAL && errno != ENOSYS) return errno;
  std::error_code unknown;  // This file system cannot check and rename in one step.
  if (fs::exists(fs::symlink_status(to, unknown))) return EEXIST;
  return std::rename(from.c_str(), to.c_str()) == 0 ? 0 : errno;
}

void refuse_input(const fs::path& path, const std::string& name, std::span<const FileIdentity> inputs) {
  for (const FileIdentity& file : identify(path)) {
    if (std::ranges::find(inputs, file) != inputs.end()) {
      throw ConfigError(fmt::format("Cannot write {}: it is the input. Choose another name.", name));
    }
  }
}

/// A private file stays private. Not every file system has permissions.
void keep_permissions(const fs::path& old, const fs::path& replacement) {
  std::error_code ignored;
  if (const fs::file_status status = fs::status(old, ignored); fs::exists(status))
    fs::permissions(replacement, status.permissions(), ignored);
}

}  // namespace

std::string Destination::without_file_scheme(const std::string& path) {
  constexpr std::string_view scheme = "file://";
  return path.starts_with(scheme) ? path.substr(scheme.size()) : path;
}

Destination::Destination(const std::string& path, bool overwrite, bool may_be_numbered,
                         std::span<const FileIdentity> inputs, std::stop_token stop)
    : path_(without_file_scheme(path)),
      name_(path == "-" ? "standard output" : '"' + path + '"'),
      overwrite_(overwrite),
      stop_(std::move(stop)) {
  std::error_code unknown;  // Opening the file gives the cause.
  if (may_be_numbered) sequence_ = NumberedName::parse(path_);
  if (path == "null") {
    kind_ = Kind::nowhere;
  } else if (is_url(path_.native())) {
    kind_ = Kind::url;
  } else if (path == "-" || fs::is_other(path_, unknown)) {
    kind_ = Kind::pipe;
    refuse_input(path == "-" ? "/dev/stdout" : path_, name_, inputs);
  } else if (sequence_) {
    kind_ = Kind::sequence;
    for (const std::int64_t number : sequence_->existing())
      check_replaceable(sequence_->path_of(number), inputs);
  } else {
    check_replaceable(path_, inputs);
    path_ = follow_links(path_);
  }
}

Destination::~Destination() {
  std::error_code ignored;
  if (!temporary_.empty()) fs::remove_all(temporary_, ignored);
}

void Destination::check_replaceable(const fs::path& path, std::span<const FileIdentity> inputs) const {
  const std::string name = '"' + path.string() + '"';
  refuse_input(path, name, inputs);
  std::error_code unknown;
  if (fs::is_directory(path, unknown))
    throw ConfigError(fmt::format("Cannot write {}: it is a folder.", name));
  if (!overwrite_ && fs::exists(path, unknown)) {
    throw ConfigError(fmt::format("The output {} exists. Add -y to replace it.", name));
  }
}

AVIOContext* Destination::open() {
  if (kind_ == Kind::nowhere) return nullptr;
  if (kind_ == Kind::url) {
    const AVIOInterruptCB interrupt = interrupt_on(stop_);
    Dictionary options;
    options.set("rw_timeout", std::to_string(timeout_microseconds));
    // Receivers expect whole transport packets in a datagram, of which seven fit. The URL's own value wins.
    if (path_.native().starts_with("udp")) options.set("pkt_size", std::to_string(7 * 188));
    AVIOContext* opened = nullptr;
    check(avio_open2(&opened, path_.c_str(), AVIO_FLAG_WRITE, &interrupt, options.address()),
          "Cannot write " + name_);
    connection_.reset(opened);
    return opened;
  }
  if (kind_ == Kind::pipe) return file_.emplace(path_, LocalFile::Mode::write, name_, stop_).context();

  // Some muxers look at the extension.
  const fs::path hidden = path_.parent_path() / fmt::format(".framefuse-{:08x}{}", av_get_random_seed(),
                                                            path_.extension().string());
  if (kind_ == Kind::sequence) {
    std::error_code error;
    if (!fs::create_directory(hidden, error))
      check(AVERROR(error ? error.value() : EEXIST), "Cannot write " + name_);
    temporary_ = hidden;
    return nullptr;
  }
  AVIOContext* bytes = file_.emplace(hidden, LocalFile::Mode::create, name_, stop_).context();
  temporary_ = hidden;
  keep_permissions(path_, temporary_);
  return bytes;
}

std::string Destination::url() const {
  return kind_ == Kind::url ? path_.string() : "file:" + (is_hidden() ? temporary_ : path_).string();
}

fs::path Destination::staged_picture(std::int64_t number) const {
  return temporary_ / sequence_.value().path_of(number).filename();
}

void Destination::add_picture(const AVPacket& packet) {
  const fs::path staged = staged_picture(++pictures_);
  avio_write(file_.emplace(staged, LocalFile::Mode::create, name_, stop_).context(), packet.data,
             packet.size);
  if (overwrite_) keep_permissions(sequence_.value().path_of(pictures_), staged);
  close(overwrite_);
}

void Destination::close(bool to_disk) {
  int result = file_ ? file_->close(to_disk) : 0;
  file_.reset();
  if (connection_) result = avio_close(connection_.release());
  check(result, "Cannot write " + name_);
}

void Destination::move_into_place(const fs::path& from, const fs::path& to) const {
  int error = 0;
  if (!overwrite_) {
    error = rename_without_replacing(from, to);
  } else if (std::rename(from.c_str(), to.c_str()) != 0) {
    error = errno;
  }
  check(AVERROR(error), "Cannot write \"" + to.string() + '"');
}

void Destination::reveal() {
  if (kind_ != Kind::file || temporary_.empty()) return;
  move_into_place(temporary_, path_);
  temporary_.clear();
  revealed_ = true;
}

fs::path Destination::commit() {
  // Only where an old file is at stake is it worth waiting for the disk.
  close(kind_ == Kind::file && !identify(path_).empty());
  if (temporary_.empty()) return revealed_ ? path_ : fs::path();
  if (sequence_) {
    for (std::int64_t number = 1; number <= pictures_; ++number) {
      move_into_place(staged_picture(number), sequence_->path_of(number));
    }
  } else {
    move_into_place(temporary_, path_);
    temporary_.clear();
  }
  return path_;
}

fs::path Destination::commit_partial() {
  close(false);
  if (temporary_.empty()) return revealed_ ? path_ : fs::path();
  constexpr std::size_t longest_stem = 200;
  const std::string stem = sequence_ ? "frames" : path_.stem().string().substr(0, longest_stem);
  const std::string extension = sequence_ ? "" : path_.extension().string();
  for (int attempt = 1;; ++attempt) {
    const std::string number = attempt == 1 ? "" : fmt::format("-{}", attempt);
    fs::path partial = path_.parent_path() / fmt::format("{}.partial{}{}", stem, number, extension);
    const int error = rename_without_replacing(temporary_, partial);
    if (error == EEXIST) continue;
    check(AVERROR(error), "Cannot write \"" + partial.string() + '"');
    temporary_.clear();
    return partial;
  }
}

}  // namespace framefuse::io
