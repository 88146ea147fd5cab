#include "io/still.hpp"

#include <filesystem>

#include "framefuse/error.hpp"
#include "io/file_source.hpp"

namespace framefuse::io {

Still read_still(const std::string& path, FrameMemory& memory) {
  InputSettings settings;
  settings.path = std::filesystem::absolute(path);  // Neither a URL nor "-".
  settings.frames = 1;
  FileSource source(settings, memory, {});
  std::optional<Frame> frame = source.read();
  while (frame && !frame->image) frame = source.read();
  if (!frame || source.damaged() > 0) throw Error("The picture \"" + path + "\" is damaged.");
  return {std::move(*frame), source.info().orientation};
}

}  // namespace framefuse::io
