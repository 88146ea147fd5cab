#pragma once

// The options that keep libav from holding a live run's frames back.

#include "io/encode/muxer.hpp"
#include "io/settings.hpp"

namespace framefuse::io {

void set_live_demuxer_options(Dictionary& options);

/// The options of `settings`, after a live output's defaults for the keys that they leave out.
std::vector<LibraryOption> with_live_options(const OutputSettings& settings, const AVCodec& encoder,
                                             const Muxer& muxer, const Media& media);

}  // namespace framefuse::io
