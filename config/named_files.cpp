#include "config/named_files.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <algorithm>
#include <fstream>

#include "config/text.hpp"
#include "config/values.hpp"
#include "framefuse/presets.hpp"

namespace framefuse::config {
namespace {

namespace fs = std::filesystem;

/// Found from the program or the library that holds this code, so that an installed tree can be moved.
fs::path find_data_folder() {
  Dl_info symbol{};
  link_map* module = nullptr;
  const bool in_library = ::dladdr1(reinterpret_cast<void*>(&find_data_folder), &symbol,
                                    reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) != 0 &&
                          module->l_name[0] != '\0';
  std::error_code error;
  const fs::path folder = fs::canonical(in_library ? module->l_name : "/proc/self/exe", error).parent_path();
  if (error) return {};
  if (fs::is_symlink(folder / FRAMEFUSE_DATA_LINK, error)) return folder / FRAMEFUSE_DATA_LINK;
  return (folder / (in_library ? FRAMEFUSE_DATA_FROM_LIBRARY : FRAMEFUSE_DATA_FROM_PROGRAM))
      .lexically_normal();
}

const fs::path& data_folder() {
  static const fs::path folder = find_data_folder();
  return folder;
}

/// The first sentence of the comment that opens a file.
std::string help_in(const fs::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  line.erase(0, line.find_first_not_of(";/ "));
  return line.substr(0, std::min(line.find(". "), line.find_last_of(".:"))) + '.';
}

bool is_name(const std::string& text) {
  return !text.empty() && text.find_first_of("./") == std::string::npos;
}

/// A folder does not count, since a batch's may well be named after its preset.
bool is_file(const fs::path& path) {
  std::error_code missing;
  return fs::exists(fs::symlink_status(path, missing)) && !fs::is_directory(path, missing);
}

/// One kind of the files that come with framefuse.
struct Shelf {
  const char* kind;
  const char* folder;
  const char* extension;

  [[nodiscard]] std::vector<Example> list() const {
    std::vector<Example> examples;
    if (data_folder().empty()) return examples;
    std::error_code missing;
    for (const fs::directory_entry& entry : fs::directory_iterator(data_folder() / folder, missing)) {
      if (entry.path().extension() == extension) examples.push_back({entry.path().stem(), {}, entry.path()});
    }
    std::ranges::sort(examples, {}, &Example::name);
    return examples;
  }

  [[nodiscard]] std::vector<Example> describe() const {
    std::vector<Example> examples = list();
    for (Example& example : examples) example.help = help_in(example.file);
    return examples;
  }

  /// `path` is `typed` as the process can open it.
  [[nodiscard]] fs::path own(const std::string& typed, const fs::path& path) const {
    return is_name(typed) && !is_file(path) ? fs::path(path) += extension : path;
  }

  [[nodiscard]] fs::path find(const std::string& typed, const fs::path& path, const Place& place) const {
    fs::path local = own(typed, path);
    if (typed.empty() || is_file(local)) return local;
    const std::vector<Example> examples = list();
    const auto example = std::ranges::find(examples, lower_case(local.stem().string()), &Example::name);
    if (is_name(typed) && example != examples.end()) return example->file;
    if (is_name(typed)) {
      place.fail(fmt::format("there is no file {}, and no {} of that name.{}", shown(local.string()), kind,
                             examples.empty()
                                 ? fmt::format(" The {}s are missing from {}.", kind, data_folder().string())
                                 : alternatives(kind + std::string("s"), names_of(examples), typed)));
    }
    if (example != examples.end() && local.extension() == extension) {
      place.fail(fmt::format("there is no file {}. For the {}, write just \"{}\".", shown(local.string()),
                             kind, example->name));
    }
    return local;
  }
};

constexpr Shelf preset_shelf{"preset", "", ".ini"};
constexpr Shelf kernel_shelf{"example kernel", "kernels", ".cu"};
constexpr Shelf picture_shelf{"example picture", "kernels", ".png"};

}  // namespace

fs::path find_ini(const fs::path& typed) {
  if (typed.native().find('=') != std::string::npos && !is_file(own_ini(typed)))
    Place{typed}.fail(
        "there is no such INI file. A value with spaces needs quotes, as in -f 'blur sigma=2'.");
  return preset_shelf.find(typed, typed, {typed});
}

fs::path own_ini(const fs::path& typed) { return preset_shelf.own(typed, typed); }

std::string find_kernel_file(const Entry& entry, Parameter::Kind kind) {
  const std::string typed = entry_text(entry, kind);
  const Shelf& shelf = kind == Parameter::Kind::image ? picture_shelf : kernel_shelf;
  return shelf.find(typed, resolve_path(typed, entry.place), entry.place);
}

bool is_installed(const fs::path& file) {
  std::error_code missing;
  // A build's folder is a link to the sources, which are the user's own.
  return !fs::is_symlink(data_folder(), missing) &&
         fs::equivalent(fs::canonical(file, missing).parent_path(), data_folder(), missing);
}

}  // namespace framefuse::config

std::vector<framefuse::Example> framefuse::presets() { return config::preset_shelf.describe(); }

std::vector<framefuse::Example> framefuse::example_kernels() { return config::kernel_shelf.describe(); }
