#pragma once

// Short stand-ins for texts, files and settings. Batches store them, so their arithmetic must not change.

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "config/job_settings.hpp"

namespace framefuse {

using Fingerprint = std::uint64_t;

Fingerprint fingerprint_of_text(std::string_view text);

/// Of a file's size, time of change, and first and last bytes. Throws Error for all but a readable file.
Fingerprint fingerprint_of_file(const std::filesystem::path& path);

/// Of the filters' keys and the contents of their files. Throws Error where one cannot be read.
Fingerprint fingerprint_of_filters(const std::vector<FilterSpec>& filters);

/// Of all that decides an output beside its input file: neither paths, nor where the work is done.
Fingerprint fingerprint_of_settings(const io::InputSettings& input, Fingerprint filters,
                                    const io::OutputSettings& output);

}  // namespace framefuse
