#include "kernels/pages.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>

#include "framefuse/error.hpp"

namespace framefuse {

std::shared_ptr<char> allocate_pages(std::size_t bytes) {
  bytes = std::max<std::size_t>(bytes, 1);
  void* pages = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED)
    throw Error(fmt::format("out of memory: cannot get {} MiB more", (bytes >> 20) + 1));
  ::madvise(pages, bytes, MADV_HUGEPAGE);  // Only advice.
  return {static_cast<char*>(pages), [bytes](char* start) { ::munmap(start, bytes); }};
}

}  // namespace framefuse
