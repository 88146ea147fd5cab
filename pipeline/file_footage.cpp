#include "pipeline/file_footage.hpp"

#include <spdlog/spdlog.h>
#include <sys/stat.h>

#include <filesystem>
#include <tuple>

#include "framefuse/error.hpp"
#include "io/file_source.hpp"
#include "pipeline/ring.hpp"

namespace framefuse {
namespace {

using FileVersion = std::tuple<dev_t, ino_t, off_t, std::int64_t, std::int64_t>;

std::optional<FileVersion> version_of(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileVersion(status.st_dev, status.st_ino, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec);
}

class FileFootage : public Footage {
 public:
  FileFootage(const std::string& path, OnDamage on_damage)
      : on_damage_(on_damage), version_(version_of(path)) {
    settings_.path = std::filesystem::absolute(path);  // Neither a URL nor "-".
    rewind();
    info_ = source_->info();
    info_.still = !next_;
  }

  [[nodiscard]] ImageType type() const override { return info_.type; }
  [[nodiscard]] Orientation orientation() const override { return info_.orientation; }
  [[nodiscard]] bool is_still() const override { return info_.still; }
  [[nodiscard]] bool is_unchanged() const { return version_ && version_ == version_of(settings_.path); }

  Shot at(double time) override {
    try {
      if (!held_) move_to(time);
    } catch (const Error& error) {
      if (on_damage_ == OnDamage::fail) throw;
      spdlog::warn("{} Its last picture stays until it is saved again.", error.what());
      held_ = true;
    }
    return {current_.image.value(), span_of(current_.image.value()), serial_};
  }

 private:
  void move_to(double time) {
    time += 1e-3;  // Containers round times to as little as milliseconds.
    if (time < current_.time && current_.time > 0) rewind();
    while (next_ && next_->time <= time) advance();
  }

  void rewind() {
    source_.emplace(settings_, ring_, std::stop_token());
    if (info_.type.format != nullptr && source_->info().type != info_.type)
      throw Error('"' + settings_.path + "\" has changed.");
    read_next();
    advance();
  }

  void read_next() {
    next_ = source_->read();
    while (next_ && !next_->image) next_ = source_->read();
    if (source_->damaged() > 0) throw Error('"' + settings_.path + "\" is damaged.");
  }

  void advance() {
    current_ = std::move(next_.value());
    ++serial_;
    read_next();
  }

  OnDamage on_damage_;
  std::optional<FileVersion> version_;
  bool held_ = false;
  io::InputSettings settings_;
  Ring ring_;
  std::optional<io::FileSource> source_;
  io::VideoInfo info_;
  io::Frame current_;
  std::optional<io::Frame> next_;
  std::int64_t serial_ = 0;
};

}  // namespace

std::shared_ptr<Footage> open_footage(const std::string& path, OnDamage on_damage) {
  return std::make_shared<FileFootage>(path, on_damage);
}

bool is_unchanged(const Footage& footage) {
  const auto* file = dynamic_cast<const FileFootage*>(&footage);
  return file != nullptr && file->is_unchanged();
}

}  // namespace framefuse
