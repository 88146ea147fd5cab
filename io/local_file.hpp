#pragma once

#include <filesystem>
#include <functional>
#include <span>

#include "io/file_identity.hpp"
#include "io/libav_versions.hpp"

namespace framefuse::io {

/// A file, pipe or device as libav reads and writes it. Unlike with libav's own protocols, a name is only
/// a name, and a stop ends the wait for a pipe.
class LocalFile {
 public:
  enum class Mode {
    read,
    write,   ///< To something that exists: a pipe or a device.
    create,  ///< A file that must not exist.
  };

  /// "-" is standard input or output. Errors call the file `name`.
  LocalFile(const std::filesystem::path& path, Mode mode, const std::string& name, std::stop_token stop);
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;
  ~LocalFile() = default;

  [[nodiscard]] AVIOContext* context() const { return context_.get(); }
  /// Sees the bytes that are read, with their position. It must not throw anything but bad_alloc.
  using Observer = std::function<void(std::int64_t, std::span<const std::uint8_t>)>;
  void observe(Observer observer) { observer_ = std::move(observer); }
  /// Ends the writing, and with `to_disk` waits until all is stored. Returns the first libav error of any
  /// write, or 0.
  [[nodiscard]] int close(bool to_disk);

 private:
  struct Descriptor {
    int number = -1;
    int flags_to_restore = -1;

    Descriptor() = default;
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor() { close(); }
    /// Returns 0 or a libav error.
    int close();
  };
  static void free_context(AVIOContext** context);

  [[nodiscard]] int open(const std::filesystem::path& path, Mode mode);
  [[nodiscard]] bool wait_for(short event) const;
  [[nodiscard]] int read(std::uint8_t* bytes, int size) const;
  [[nodiscard]] int read_observed(std::uint8_t* bytes, int size) const;
  [[nodiscard]] int write(const std::uint8_t* bytes, int size) const;
  [[nodiscard]] std::int64_t seek(std::int64_t offset, int whence) const;

  std::stop_token stop_;
  Descriptor descriptor_;
  bool regular_ = false;
  Observer observer_;
  LibavPtr<AVIOContext, free_context> context_;
};

}  // namespace framefuse::io
