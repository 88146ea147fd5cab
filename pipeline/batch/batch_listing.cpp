#include "pipeline/batch/batch_listing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "io/file_identity.hpp"
#include "io/media_names.hpp"
#include "kernels/letter_case.hpp"
#include "pipeline/fingerprint.hpp"

namespace framefuse {
namespace {

namespace fs = std::filesystem;

std::string bare_extension(std::string_view text) {
  return std::string(text.substr(text.starts_with('.') ? 1 : 0));
}

fs::path resolved(const fs::path& path) {
  std::error_code unknown;  // Using the path gives the cause.
  fs::path result = fs::weakly_canonical(fs::absolute(path, unknown), unknown);
  if (unknown) return path;
  return result.has_filename() ? result : result.parent_path();
}

class Lister {
 public:
  Lister(const Batch& batch, std::string format, std::stop_token stop)
      : outputs_(resolved(batch.folder)), format_(std::move(format)), stop_(std::move(stop)) {
    for (const auto& [from, typed] : batch.extensions) {
      const std::string to = bare_extension(typed);
      if (to.empty() || to.find('/') != std::string::npos ||
          (format_.empty() && !io::names_a_container(to))) {
        throw ConfigError(fmt::format(
            "--extension: \"{}\" is not that of a video or a picture, such as mp4, mkv or png.", typed));
      }
      extensions_[lower_case(bare_extension(from))] = to;
    }
  }

  void add(const fs::path& input) {
    if (std::error_code unknown; fs::is_directory(input, unknown)) {
      search(input, {}, resolved(input).lexically_relative(outputs_));
      return;
    }
    const fs::path name = input.has_filename() ? input.filename() : input.parent_path().filename();
    add_file(input, name,
             resolved(input.has_parent_path() ? input.parent_path() : ".").lexically_relative(outputs_));
  }

  BatchListing listing;

 private:
  [[nodiscard]] fs::path output_name(fs::path name) const {
    const std::string present = bare_extension(name.extension().native());
    auto chosen = extensions_.find(lower_case(present));
    if (chosen == extensions_.end()) chosen = extensions_.find("");
    if (chosen != extensions_.end()) return name.replace_extension(chosen->second);
    return format_.empty() ? name : name.replace_extension(io::extension_for(format_, present));
  }

  void add_file(const fs::path& input, const fs::path& name, const fs::path& root) {
    std::error_code missing;
    const std::uintmax_t bytes = fs::file_size(input, missing);
    listing.files.push_back(
        {input, output_name(name), (root / name).lexically_normal(), missing ? 0 : bytes});
  }

  /// `inside` leads from the folder that was named, which is `root` as seen from the outputs, to `folder`.
  void search(const fs::path& folder, const fs::path& inside, const fs::path& root) {
    const fs::path real = resolved(folder);
    if (stop_.stop_requested() || real == outputs_ || std::ranges::count(ancestors_, real) > 0) return;
    ancestors_.push_back(real);
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      const fs::path name = entry->path().filename();
      if (name.native().starts_with('.')) continue;
      if (std::error_code unknown; entry->is_directory(unknown)) {
        search(entry->path(), inside / name, root);
      } else if (io::media_kind(name) != io::MediaKind::other) {
        add_file(entry->path(), inside / name, root);
      } else {
        listing.passed_over.push_back(entry->path());
      }
    }
    if (error) {
      listing.files.push_back({folder, inside.empty() ? real.filename() : inside, root / inside, 0,
                               fmt::format("Cannot read \"{}\": {}.", folder.string(), error.message())});
    }
    ancestors_.pop_back();
  }

  fs::path outputs_;
  std::string format_;
  std::stop_token stop_;
  std::map<std::string, std::string> extensions_;
  std::vector<fs::path> ancestors_;  ///< A link may lead back to one.
};

void refuse_shared_names(std::vector<ListedFile>& files, const fs::path& folder) {
  std::ranges::stable_sort(files, {}, &ListedFile::name);
  const auto repeats = [](const ListedFile& a, const ListedFile& b) {
    return a.name == b.name && a.origin == b.origin;
  };
  files.erase(std::unique(files.begin(), files.end(), repeats), files.end());
  if (const auto first = std::ranges::adjacent_find(files, {}, &ListedFile::name); first != files.end()) {
    throw ConfigError(fmt::format(
        R"("{}" and "{}" would both be written to "{}". Rename one, or filter them into different folders.)",
        first->input.string(), std::next(first)->input.string(), (folder / first->name).string()));
  }
}

void refuse_overwriting(const std::vector<ListedFile>& files, const fs::path& folder,
                        const std::vector<fs::path>& protected_files) {
  std::map<io::FileIdentity, const fs::path*> read;
  const auto protect = [&](const fs::path& path) {
    for (const io::FileIdentity& identity : io::identify(path)) read.emplace(identity, &path);
  };
  for (const ListedFile& file : files) protect(file.input);
  std::ranges::for_each(protected_files, protect);
  for (const ListedFile& file : files) {
    for (const io::FileIdentity& identity : io::identify(folder / file.name)) {
      if (const auto input = read.find(identity); input != read.end()) {
        throw ConfigError(fmt::format(R"(Cannot write "{}": it is the input "{}". Choose another folder.)",
                                      (folder / file.name).string(), input->second->string()));
      }
    }
  }
}

}  // namespace

BatchListing list_batch(const Batch& batch, const JobSettings& settings,
                        const std::vector<fs::path>& protected_files, const std::stop_token& stop) {
  // Among other inputs it is only passed over: from the second run on, a shell's * names it.
  const auto is_outputs = [outputs = resolved(batch.folder)](const fs::path& input) {
    std::error_code unknown;
    return fs::is_directory(input, unknown) && resolved(input) == outputs;
  };
  if (std::ranges::all_of(batch.inputs, is_outputs)) {
    throw ConfigError(fmt::format("\"{}\" is both the input and the output folder. Choose another folder.",
                                  batch.folder.string()));
  }
  Lister lister(batch, settings.output.format, stop);
  for (const fs::path& input : batch.inputs) lister.add(input);
  if (stop.stop_requested()) return {{}, {}, true};
  BatchListing listing = std::move(lister.listing);
  if (listing.files.empty()) {
    throw ConfigError(fmt::format("there is no video or picture in \"{}\"{}.", batch.inputs.front().string(),
                                  batch.inputs.size() > 1 ? " or the other folders" : ""));
  }
  listing.folder_is_input = std::ranges::any_of(batch.inputs, is_outputs);
  std::ranges::sort(listing.passed_over);
  refuse_shared_names(listing.files, batch.folder);
  refuse_overwriting(listing.files, batch.folder, protected_files);
  // By name and not by turns, so that files which come or go between two tasks' starts move no other.
  if (const auto shard = settings.pipeline.shard) {
    std::erase_if(listing.files, [&](const ListedFile& file) {
      return static_cast<int>(fingerprint_of_text(file.name.native()) % shard->count) != shard->index - 1;
    });
  }
  return listing;
}

}  // namespace framefuse
