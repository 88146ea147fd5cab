#pragma once

#include <cstddef>
#include <memory>

namespace framefuse {

/// Zeroed host memory on pages of its own, huge ones where the system gives them. Throws Error.
std::shared_ptr<char> allocate_pages(std::size_t bytes);

}  // namespace framefuse
