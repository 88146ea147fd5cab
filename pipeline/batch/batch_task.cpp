#include "pipeline/batch/batch_task.hpp"

#include <fmt/format.h>

#include "config/ini_value.hpp"
#include "io/media_names.hpp"

namespace framefuse {
namespace {

namespace fs = std::filesystem;

/// A file that is called "-" or "pattern" is still a file.
fs::path as_file(const fs::path& path) { return config::names_no_file(path.native()) ? "." / path : path; }

/// In a folder of both, a video's codec and keys are not meant for the pictures.
io::OutputSettings output_settings(io::OutputSettings settings, const fs::path& output) {
  settings.path.clear();
  if (io::media_kind(output) != io::MediaKind::picture) return settings;
  if (!settings.codec.empty() && !io::is_codec_of_picture(settings.codec, output)) {
    settings.codec.clear();
    settings.pixel_format.clear();
    settings.options.clear();
  }
  if (!io::is_pixel_format_of_picture(settings.pixel_format, output)) settings.pixel_format.clear();
  std::erase_if(settings.options,
                [&](const io::LibraryOption& option) { return io::is_only_for_video(option.key, output); });
  return settings;
}

void require_container(const fs::path& output) {
  const io::MediaKind kind = io::media_kind(output);
  if (kind == io::MediaKind::other) return;  // What is wrong with the input is the better message.
  if (const std::string extension = output.extension().string().substr(1);
      !io::names_a_container(extension)) {
    throw Error(fmt::format("This FFmpeg writes no .{0} files. Add --extension {0}={1}", extension,
                            kind == io::MediaKind::video ? "mp4" : "jpg"));
  }
}

}  // namespace

BatchTask::BatchTask(const ListedFile& listed, Common& common)
    : file{listed.input, common.folder / listed.name},
      bytes(listed.bytes),
      settings_(output_settings(common.settings.output, listed.name)) {
  if (common.stop.stop_requested()) return;
  try {
    if (!listed.error.empty()) throw Error(listed.error);
    if (settings_.format.empty()) require_container(file.output);
    const BatchLedger::Entry wanted{
        .name = fingerprint_of_text(listed.name.native()),
        .origin = fingerprint_of_text(listed.origin.native()),
        .input = fingerprint_of_file(listed.input),
        .settings = fingerprint_of_settings(common.settings.input, common.filters, settings_)};
    if (std::error_code unknown;
        common.folder_is_input && fs::exists(file.output, unknown) && !common.ledger.knows(wanted.name))
      throw Error(fmt::format("Cannot write \"{}\": it is among the inputs. Choose another folder.",
                              file.output.string()));
    output_.emplace(common.folder, listed.name, wanted, common.ledger, settings_.overwrite);
    if (const BatchLedger::Entry* entry = output_->finished()) {
      file.outcome = Outcome::skipped;
      file.report.damaged = entry->damaged;
      Staging::clear_away(file.output);
    }
  } catch (const Error& error) {
    fail(error);
  }
}

void BatchTask::perform(BatchWorker& worker, int cores, const JobControl& control) {
  try {
    const Staging staging(file.output);
    settings_.path = staging.file();
    settings_.overwrite = false;
    Report report = worker.run(as_file(file.input), settings_, file.output, cores, control);
    if (report.interrupted) return;
    output_.value().install(staging.file(), report.damaged);
    report.written = file.output;
    file.report = std::move(report);
    file.outcome = Outcome::done;
  } catch (const std::exception& error) {
    fail(error);
    // The user knows the output only by its own name.
    if (const std::size_t at = file.error.find(settings_.path);
        !settings_.path.empty() && at != std::string::npos)
      file.error.replace(at, settings_.path.size(), file.output);
  }
}

void BatchTask::fail(const std::exception& error) {
  file.outcome = Outcome::failed;
  file.error =
      dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "There is not enough memory." : error.what();
  refused = dynamic_cast<const ConfigError*>(&error) != nullptr;
}

}  // namespace framefuse
