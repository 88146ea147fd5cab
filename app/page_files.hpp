#pragma once

#include <span>

namespace framefuse::app {

struct PageFile {
  const char* path;  ///< Under app/page.
  const char* text;
};

/// The preview page. The build generates the definition.
std::span<const PageFile> page_files();

}  // namespace framefuse::app
