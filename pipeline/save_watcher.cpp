#include "pipeline/save_watcher.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>

#include <array>
#include <utility>

namespace framefuse {
namespace {

/// An editor's save is several events; they count as one until this many milliseconds pass with none.
constexpr int quiet_time = 10;

}  // namespace

SaveWatcher::SaveWatcher()
    : events_(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK), "watch files"),
      wake_(::eventfd(0, EFD_CLOEXEC), "watch files") {}

void SaveWatcher::watch(const std::vector<std::filesystem::path>& files) {
  files_.clear();
  for (const std::filesystem::path& file : files) {
    std::error_code missing;
    for (const auto& path : {std::filesystem::absolute(file), std::filesystem::canonical(file, missing)}) {
      if (path.empty()) continue;
      const int folder = ::inotify_add_watch(events_.get(), path.parent_path().c_str(),
                                             IN_MODIFY | IN_CLOSE_WRITE | IN_MOVED_TO);
      if (folder < 0 && errno != ENOENT) throw_system_error("watch " + path.parent_path().string());
      files_.emplace(folder, path.filename());
    }
  }
  std::erase_if(being_written_, [this](const Entry& entry) { return !files_.contains(entry); });
}

/// Returns whether any concerned a watched file.
bool SaveWatcher::take_events(int milliseconds) {
  std::array<pollfd, 2> sources{{{events_.get(), POLLIN, 0}, {wake_.get(), POLLIN, 0}}};
  if (::poll(sources.data(), sources.size(), milliseconds) < 0 && errno != EINTR)
    throw_system_error("watch files");
  bool concerned = false;
  alignas(inotify_event) std::array<char, 4096> buffer;
  for (ssize_t size = 0; (size = ::read(events_.get(), buffer.data(), buffer.size())) > 0;) {
    for (const char* next = buffer.data(); next < buffer.data() + size;) {
      const auto& event = *reinterpret_cast<const inotify_event*>(next);
      next += sizeof event + event.len;
      const Entry entry{event.wd, event.len > 0 ? event.name : ""};
      const bool unfinished = (event.mask & IN_MODIFY) != 0;
      if ((event.mask & IN_Q_OVERFLOW) != 0) {  // Events were lost, a save perhaps among them.
        being_written_.clear();
        concerned = saved_ = true;
      } else if (!files_.contains(entry)) {
        neighbour_saved_ |= !unfinished;
      } else if (unfinished) {
        concerned = true;
        being_written_.insert(entry);
      } else {
        concerned = saved_ = true;
        being_written_.erase(entry);
      }
    }
  }
  if (errno != EAGAIN && errno != EINTR) throw_system_error("watch files");
  return concerned;
}

SaveWatcher::Change SaveWatcher::wait(const std::stop_token& stop) {
  const std::stop_callback wake(stop, [this] { ::eventfd_write(wake_.get(), 1); });
  while (!stop.stop_requested()) {
    const bool ready = (saved_ || neighbour_saved_) && being_written_.empty();
    if (take_events(ready ? quiet_time : -1) || !ready) continue;
    neighbour_saved_ = false;
    return std::exchange(saved_, false) ? Change::saved : Change::neighbour_saved;
  }
  return Change::stopped;
}

bool SaveWatcher::touched_again() {
  const bool touched = take_events(0);
  saved_ |= touched;
  return touched;
}

}  // namespace framefuse
