#pragma once

// The options of the video encoder and the muxer: ours by default, and the user's.

#include "io/encode/muxer.hpp"
#include "io/settings.hpp"

namespace framefuse::io {

struct DealtOptions {
  std::vector<LibraryOption> of_encoder;
  std::vector<LibraryOption> of_muxer;
};

/// Sets the muxer's options. Keys lose a `:v` at their end. Throws ConfigError for one that neither knows.
DealtOptions deal_options(const std::vector<LibraryOption>& options, const AVCodec& encoder, Muxer& muxer);

/// Whether `option` turns an encoder's `lossless` on.
bool asks_for_lossless(const LibraryOption& option);

/// Sets a quality that looks like the source, and `options` over it, on an encoder that has its size and
/// format. Returns all that was set, as text. Throws ConfigError for a wrong value.
std::string set_encoder_options(AVCodecContext& encoder, const std::vector<LibraryOption>& options,
                                const std::vector<SideData>& side_data);

/// Throws ConfigError where an encoder, as it opened, only warned of a mistake in `x264-params` or the like.
void refuse_ignored_options(const Complaints& complaints, const std::vector<LibraryOption>& options);

}  // namespace framefuse::io
