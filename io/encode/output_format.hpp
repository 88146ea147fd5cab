#pragma once

// Which container and which encoder an output gets.

#include "framefuse/image.hpp"
#include "io/encode/muxer.hpp"
#include "io/settings.hpp"

namespace framefuse::io {

/// From `format`, the extension or a URL's scheme. Throws ConfigError.
const AVOutputFormat& choose_container(const OutputSettings& settings, const Media& media);

/// Whether each picture is a file of its own.
bool holds_one_picture(const AVOutputFormat& container);

bool container_takes(const Muxer& muxer, AVCodecID codec);

/// The named encoder, or the default for this container and source. Throws ConfigError.
const AVCodec& choose_encoder(const OutputSettings& settings, const Muxer& muxer, const Media& media,
                              const PixelFormat& source);

/// The first of a comma-separated list of encoders that this FFmpeg has; may be null.
const AVCodec* first_encoder(std::string_view names);

/// Whether the output is the same kind of container as the input, and so can hold what that holds.
bool same_container(const Muxer& muxer, const Media& media);

}  // namespace framefuse::io
