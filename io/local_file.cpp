#include "io/local_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

namespace framefuse::io {
namespace {

constexpr int stop_check_ms = 50;
constexpr int buffer_bytes = 256 * 1024;

LocalFile& file_at(void* opaque) { return *static_cast<LocalFile*>(opaque); }

}  // namespace

int LocalFile::Descriptor::close() {
  if (number < 0) return 0;
  if (flags_to_restore >= 0) fcntl(number, F_SETFL, flags_to_restore);
  return ::close(std::exchange(number, -1)) == 0 ? 0 : AVERROR(errno);
}

void LocalFile::free_context(AVIOContext** context) {
  av_free((*context)->buffer);
  avio_context_free(context);
}

LocalFile::LocalFile(const std::filesystem::path& path, Mode mode, const std::string& name,
                     std::stop_token stop)
    : stop_(std::move(stop)) {
  check(open(path, mode), (mode == Mode::read ? "Cannot read " : "Cannot write ") + name);
  const auto on_read = [](void* file, std::uint8_t* bytes, int size) {
    return file_at(file).read_observed(bytes, size);
  };
  const auto on_write = [](void* file, WrittenBytes bytes, int size) {
    return file_at(file).write(bytes, size);
  };
  const auto on_seek = [](void* file, std::int64_t to, int whence) { return file_at(file).seek(to, whence); };
  // Standard output may be open for appending, where a seek has no effect.
  const bool seekable = regular_ && mode != Mode::write;
  auto* buffer = static_cast<std::uint8_t*>(allocated(av_malloc(buffer_bytes)));
  context_.reset(avio_alloc_context(buffer, buffer_bytes, mode == Mode::read ? 0 : 1, this, on_read, on_write,
                                    seekable ? +on_seek : nullptr));
  if (!context_) {
    av_free(buffer);
    throw std::bad_alloc();
  }
}

int LocalFile::open(const std::filesystem::path& path, Mode mode) {
  int& number = descriptor_.number;
  if (path == "-") {
    number = fcntl(mode == Mode::read ? STDIN_FILENO : STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  } else {
    const int access =
        (mode == Mode::read ? O_RDONLY : O_WRONLY) | (mode == Mode::create ? O_CREAT | O_EXCL : 0);
    // A named pipe refuses a writer that will not block until it has a reader.
    while ((number = ::open(path.c_str(), access | O_CLOEXEC | O_NONBLOCK, 0666)) < 0 && errno == ENXIO &&
           std::filesystem::is_fifo(path)) {
      if (stop_.stop_requested()) return AVERROR_EXIT;
      poll(nullptr, 0, stop_check_ms);
    }
  }
  struct stat status {};
  if (number < 0 || fstat(number, &status) != 0) return AVERROR(errno);
  if (S_ISDIR(status.st_mode)) return AVERROR(EISDIR);
  regular_ = S_ISREG(status.st_mode);
  if (path == "-" && mode == Mode::write && !regular_) {
    descriptor_.flags_to_restore = fcntl(number, F_GETFL);
    if (fcntl(number, F_SETFL, descriptor_.flags_to_restore | O_NONBLOCK) != 0) return AVERROR(errno);
  }
  return 0;
}

bool LocalFile::wait_for(short event) const {
  pollfd request{descriptor_.number, event, 0};
  while (poll(&request, 1, stop_check_ms) <= 0) {
    if (stop_.stop_requested()) return false;
  }
  return true;
}

int LocalFile::read(std::uint8_t* bytes, int size) const {
  while (!stop_.stop_requested() && (regular_ || wait_for(POLLIN))) {
    const ssize_t count = ::read(descriptor_.number, bytes, size);
    if (count >= 0) return count > 0 ? static_cast<int>(count) : AVERROR_EOF;
    if (errno != EINTR && errno != EAGAIN) return AVERROR(errno);
  }
  return AVERROR_EXIT;
}

int LocalFile::read_observed(std::uint8_t* bytes, int size) const {
  const int count = read(bytes, size);
  try {
    if (count > 0 && observer_) observer_(context_->pos, {bytes, static_cast<std::size_t>(count)});
  } catch (const std::bad_alloc&) {
    return AVERROR(ENOMEM);  // The caller is C.
  }
  return count;
}

int LocalFile::write(const std::uint8_t* bytes, int size) const {
  for (ssize_t done = 0; done < size;) {
    const ssize_t count = ::write(descriptor_.number, bytes + done, size - done);
    if (count >= 0) {
      done += count;
    } else if (errno != EINTR && errno != EAGAIN) {
      return AVERROR(errno);
    } else if (!wait_for(POLLOUT)) {
      return AVERROR_EXIT;
    }
  }
  return size;
}

std::int64_t LocalFile::seek(std::int64_t offset, int whence) const {
  if (whence == AVSEEK_SIZE) {
    struct stat status {};
    return fstat(descriptor_.number, &status) == 0 ? status.st_size : AVERROR(errno);
  }
  const off_t position = lseek(descriptor_.number, offset, whence & ~AVSEEK_FORCE);
  return position >= 0 ? position : AVERROR(errno);
}

int LocalFile::close(bool to_disk) {
  avio_flush(context_.get());
  if (context_->error < 0) return context_->error;
  // EINVAL: the file system has no such operation.
  if (to_disk && regular_ && fdatasync(descriptor_.number) != 0 && errno != EINVAL) return AVERROR(errno);
  return descriptor_.close();  // NFS may tell only now of a full disk or quota.
}

}  // namespace framefuse::io
