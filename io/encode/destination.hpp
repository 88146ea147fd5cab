#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "io/local_file.hpp"
#include "io/numbered_name.hpp"

namespace framefuse::io {

/// Where the bytes of an output go. Files are written under a hidden name beside their own, which is
/// removed unless they are committed.
class Destination {
 public:
  enum class Kind { nowhere, url, pipe, file, sequence };
  /// How long a server may stall.
  static constexpr std::int64_t timeout_microseconds = 30'000'000;

  /// Touches nothing. Throws ConfigError where writing would destroy one of `inputs`, or without
  /// `overwrite` any file. With `may_be_numbered`, a NumberedName stands for a sequence of files.
  Destination(const std::string& path, bool overwrite, bool may_be_numbered,
              std::span<const FileIdentity> inputs, std::stop_token stop);
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  ~Destination();

  /// The path that a `file://` URL stands for; any other as it is.
  static std::string without_file_scheme(const std::string& path);

  [[nodiscard]] Kind kind() const { return kind_; }
  /// The output as messages call it.
  [[nodiscard]] const std::string& name() const { return name_; }

  /// Returns the bytes for a muxer to write to; null for `nowhere` and `sequence`.
  AVIOContext* open();
  /// Where a muxer can read back what it has written. `open` and `reveal` change it.
  [[nodiscard]] std::string url() const;
  /// Writes the next file of a sequence.
  void add_picture(const AVPacket& packet);

  [[nodiscard]] bool is_hidden() const { return !temporary_.empty(); }
  /// Gives a file its name while it is still being written, so that it outlasts a crash.
  void reveal();
  /// Both return the path under which the output now lies, or an empty one where it is no file.
  std::filesystem::path commit();
  std::filesystem::path commit_partial();

 private:
  void check_replaceable(const std::filesystem::path& path, std::span<const FileIdentity> inputs) const;
  void close(bool to_disk);
  void move_into_place(const std::filesystem::path& from, const std::filesystem::path& to) const;
  [[nodiscard]] std::filesystem::path staged_picture(std::int64_t number) const;

  std::filesystem::path path_;
  std::string name_;
  bool overwrite_;
  bool revealed_ = false;
  std::stop_token stop_;
  Kind kind_ = Kind::file;
  std::optional<NumberedName> sequence_;
  std::int64_t pictures_ = 0;
  std::filesystem::path temporary_;  ///< A file, or a sequence's folder.
  std::optional<LocalFile> file_;
  static void close_connection(AVIOContext** connection) { avio_closep(connection); }
  LibavPtr<AVIOContext, close_connection> connection_;
};

}  // namespace framefuse::io
