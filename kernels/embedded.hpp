#pragma once

#include <span>

namespace framefuse {

struct EmbeddedFile {
  const char* path;  ///< As #include names it.
  const char* text;
};

/// The sources that are compiled at run time. The build generates the definition.
std::span<const EmbeddedFile> embedded_files();

}  // namespace framefuse
