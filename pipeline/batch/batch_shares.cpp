#include "pipeline/batch/batch_shares.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>

namespace framefuse {

Shares::Shares(const PipelineSettings& settings, int machine_cores, std::size_t files)
    : cores(machine_cores),
      jobs(static_cast<int>(std::min<std::size_t>(settings.jobs > 0 ? settings.jobs : cores, files))) {}

int Shares::cores_for(std::uintmax_t bytes, std::uintmax_t unfinished_bytes) const {
  const double part = static_cast<double>(bytes) / static_cast<double>(std::max(unfinished_bytes, bytes + 1));
  return std::max(static_cast<int>(std::lround(part * cores)), (cores + jobs - 1) / jobs);
}

std::size_t default_memory_bound() {
  auto bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  // Containers and Slurm set a limit on the process's control group, or on one above it.
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    for (std::string group = line.substr(line.find(":/") + 1) + '/'; !group.empty();) {
      group.erase(group.rfind('/'));
      std::ifstream file(unified ? "/sys/fs/cgroup" + group + "/memory.max"
                                 : "/sys/fs/cgroup/memory" + group + "/memory.limit_in_bytes");
      if (std::size_t limit = 0; file >> limit) bytes = std::min(bytes, limit);
    }
  }
  return bytes / 2;
}

JobMemory memory_of_job(const ImageType& input, const PictureFacts& output, bool still) {
  constexpr std::size_t fixed = 8 << 20;
  const auto pixels = [](int width, int height) { return static_cast<std::size_t>(width) * height; };
  const std::size_t read = pixels(input.width, input.height);
  const std::size_t written = pixels(output.width, output.height);
  // In bytes a pixel of 8-bit samples. Most of a video's are the pictures that its encoder looks ahead at.
  const std::size_t codecs = still ? 4 * read + 12 * written : 30 * read + 120 * written;
  const std::size_t float_planes = 16 * std::max(read, written);
  const std::size_t frames_in_flight = (still ? 3 : 18) * (read + written);
  const std::size_t depth = input.format->sample_bytes();
  return {fixed + codecs * depth, float_planes + frames_in_flight * depth};
}

std::shared_ptr<void> MemoryGate::enter(std::size_t bytes, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const std::uint64_t turn = arrivals_++;
  if (!changed_.wait(lock, stop, [&] { return turn == entries_ && fits(bytes); }))
    throw Error("stopped while waiting for memory");
  ++entries_;
  held_ += bytes;
  peak_ = std::max(peak_, ++inside_);
  lock.unlock();
  changed_.notify_all();
  return {this, [bytes](MemoryGate* gate) {
            const std::lock_guard leaving(gate->mutex_);
            gate->held_ -= bytes;
            --gate->inside_;
            gate->changed_.notify_all();
          }};
}

bool MemoryGate::has_room(std::size_t bytes) const {
  const std::lock_guard lock(mutex_);
  return arrivals_ == entries_ && fits(bytes);
}

int MemoryGate::peak() const {
  const std::lock_guard lock(mutex_);
  return peak_;
}

}  // namespace framefuse
