#include "pipeline/file_footage.hpp"

#include <filesystem>

#include "framefuse/error.hpp"
#include "io/file_source.hpp"
#include "pipeline/ring.hpp"

namespace framefuse {
namespace {

class FileFootage : public Footage {
 public:
  explicit FileFootage(const std::string& path) {
    settings_.path = std::filesystem::absolute(path);  // Neither a URL nor "-".
    rewind();
    info_ = source_->info();
    info_.still = !next_;
  }

  [[nodiscard]] ImageType type() const override { return info_.type; }
  [[nodiscard]] Orientation orientation() const override { return info_.orientation; }
  [[nodiscard]] bool is_still() const override { return info_.still; }

  Shot at(double time) override {
    time += 1e-3;  // Containers round times to as little as milliseconds.
    if (time < current_.time && current_.time > 0) rewind();
    while (next_ && next_->time <= time) advance();
    return {current_.image.value(), span_of(current_.image.value()), serial_};
  }

 private:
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

  io::InputSettings settings_;
  Ring ring_;
  std::optional<io::FileSource> source_;
  io::VideoInfo info_;
  io::Frame current_;
  std::optional<io::Frame> next_;
  std::int64_t serial_ = 0;
};

}  // namespace

std::shared_ptr<Footage> open_footage(const std::string& path) { return std::make_shared<FileFootage>(path); }

}  // namespace framefuse
