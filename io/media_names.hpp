#pragma once

// What can be told of a file from its name alone.

#include <filesystem>
#include <string>

namespace framefuse::io {

enum class MediaKind { other, video, picture };

/// By the extension, in any letter case. Animations count as video.
MediaKind media_kind(const std::filesystem::path& path);

/// The extension, without its dot, of a file in the container that `output.format` names. `present` stays
/// where it is one of that container's, and where the container has none.
std::string extension_for(const std::string& format, const std::string& present);

/// Whether an output's container can be told from `extension`.
bool names_a_container(const std::string& extension);

/// Whether `codec`, an encoder's or a codec's name, is what a picture file of this name holds.
bool is_codec_of_picture(const std::string& codec, const std::filesystem::path& picture);

/// False for a pixel format that a picture file of this name cannot hold.
bool is_pixel_format_of_picture(const std::string& name, const std::filesystem::path& picture);

/// Whether `key` is a bit rate or a profile, or else an option of some encoder or container and none of this
/// picture file's encoder.
bool is_only_for_video(const std::string& key, const std::filesystem::path& picture);

}  // namespace framefuse::io
