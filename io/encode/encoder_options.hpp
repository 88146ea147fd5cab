#pragma once

// The options of the video encoder and the muxer: ours by default, and the user's.

#include "io/encode/muxer.hpp"
#include "io/settings.hpp"

namespace framefuse::io {

/// Sets the muxer's options and returns the encoder's. Throws ConfigError for one that neither knows.
std::vector<LibraryOption> take_muxer_options(const std::vector<LibraryOption>& options,
                                              const AVCodec& encoder, Muxer& muxer);

/// Sets a quality that looks like the source, and `options` over it, on an encoder that has its size and
/// format. Returns all that was set, as text. Throws ConfigError for a wrong value.
std::string set_encoder_options(AVCodecContext& encoder, const std::vector<LibraryOption>& options,
                                const std::vector<SideData>& side_data);

/// Throws ConfigError where an encoder, as it opened, only warned of a mistake in `x264-params` or the like.
void refuse_ignored_options(const Complaints& complaints, const std::vector<LibraryOption>& options);

}  // namespace framefuse::io
