#pragma once

#include <string>
#include <vector>

namespace framefuse::io {

/// Lines that name FFmpeg's version and the common video decoders and encoders that open on this machine.
std::vector<std::string> describe_codecs();

}  // namespace framefuse::io
