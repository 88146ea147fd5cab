#include "kernels/cpu/kernel_library.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hwy/detect_targets.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "framefuse/error.hpp"
#include "kernels/code_cache.hpp"
#include "kernels/embedded.hpp"

namespace framefuse {
namespace {

namespace fs = std::filesystem;

fs::path find_compiler() {
  const char* chosen = std::getenv("FRAMEFUSE_CXX");
  const std::vector<std::string> names = chosen != nullptr
                                             ? std::vector<std::string>{chosen}
                                             : std::vector<std::string>{"g++", "c++", "clang++"};
  const char* path = std::getenv("PATH");
  for (const std::string& name : names) {
    std::istringstream folders(name.find('/') != std::string::npos ? "."
                               : path != nullptr                   ? path
                                                                   : "/usr/bin");
    for (std::string folder; std::getline(folders, folder, ':');) {
      fs::path program = fs::path(folder) / name;
      if (!folder.empty() && ::access(program.c_str(), X_OK) == 0) return program;
    }
  }
  throw Error(
      fmt::format("a kernel on the CPU back end needs a C++ compiler, and there is no {}; "
                  "install g++, or name a compiler in FRAMEFUSE_CXX",
                  fmt::join(names, " or ")));
}

std::vector<std::string> compiler_flags(std::int64_t target) {
  // GCC vectorises comparisons and square roots only without traps and errno, and would join a sine
  // and a cosine into a built-in that it cannot vectorise. A loop over neighbours must be unrolled first.
  std::vector<std::string> flags{"-std=c++17",
                                 "-O3",
                                 "-fno-trapping-math",
                                 "-fno-math-errno",
                                 "-fno-builtin",
                                 "--param=max-completely-peeled-insns=8000",
                                 "--param=max-peel-branches=1000",
                                 "-ffp-contract=fast",
                                 "-fno-exceptions",
                                 "-fno-threadsafe-statics",
                                 "-fvisibility=hidden",
                                 "-nostdinc",
                                 "-fPIC",
                                 "-shared",
                                 "-s",
                                 "-Werror=return-type",
                                 "-fdiagnostics-color=never"};
  if (target == HWY_SSE4) flags.emplace_back("-march=x86-64-v2");
  if (target == HWY_AVX2) flags.emplace_back("-march=x86-64-v3");
  if (target < HWY_AVX2) flags.insert(flags.end(), {"-march=x86-64-v4", "-mprefer-vector-width=512"});
#if defined(__x86_64__) && defined(__GLIBC__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 235
  flags.emplace_back("-DFRAMEFUSE_LIBMVEC");
#endif
  return flags;
}

class TemporaryFolder {
 public:
  TemporaryFolder() {
    const char* parent = std::getenv("TMPDIR");
    std::string name = fmt::format("{}/framefuse-XXXXXX", parent != nullptr ? parent : "/tmp");
    if (::mkdtemp(name.data()) == nullptr)
      throw_system_error("make a folder like " + name + " to compile a kernel in");
    path_ = name;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] std::string path(const std::string& name = {}) const { return path_ / name; }

  void write(const std::string& name, std::string_view text) const {
    fs::create_directories((path_ / name).parent_path());
    if (!(std::ofstream(path(name)) << text << std::flush)) throw_system_error("write " + path(name));
  }

  [[nodiscard]] std::string read(const std::string& name) const {
    std::ostringstream contents;
    contents << std::ifstream(path(name), std::ios::binary).rdbuf();
    return contents.str();
  }

 private:
  fs::path path_;
};

/// Runs a program with no shell and no input, its messages in English and in the file `log`.
bool succeeds(std::vector<std::string> command, const std::string& log) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  std::string english = "LC_ALL=C";
  std::vector<char*> environment{english.data()};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("LC_ALL=")) environment.push_back(*entry);
  }
  environment.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  int error = posix_spawn_file_actions_init(&actions);
  if (error != 0) throw_system_error("start " + command[0], error);
  const std::unique_ptr<posix_spawn_file_actions_t, int (*)(posix_spawn_file_actions_t*)> release(
      &actions, posix_spawn_file_actions_destroy);
  pid_t child = 0;
  error = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (error == 0)
    error = posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  if (error == 0) error = posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  if (error == 0)
    error = posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environment.data());
  if (error != 0) throw_system_error("start " + command[0], error);
  int status = 0;
  while (::waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw_system_error("wait for " + command[0]);
  }
  return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

std::string compile(const UserKernel& kernel, const std::string& source, std::vector<std::string> command) {
  const TemporaryFolder folder;
  for (const EmbeddedFile& file : embedded_files()) folder.write(file.path, file.text);
  folder.write("kernel.cpp", source);
  command.insert(command.end(),
                 {"-I", folder.path(), folder.path("kernel.cpp"), "-o", folder.path("kernel.so"), "-nostdlib",
                  "-Wl,-z,defs", "-lm", "-lc", "-lgcc"});
  if (succeeds(command, folder.path("log"))) return folder.read("kernel.so");
  const std::string log = folder.read("log");
  blame_kernels(log, std::array{&kernel});
  if (const std::size_t at = log.find("undefined reference"); at != std::string::npos) {
    throw ConfigError(
        fmt::format("{}: {}", to_string(kernel.origin), log.substr(at, log.find('\n', at) - at)));
  }
  throw Error(fmt::format("{} failed on the kernel at {}: {:.300}", command[0], to_string(kernel.origin),
                          log.substr(0, log.find('\n'))));
}

std::string machine_code(const UserKernel& kernel, std::int64_t target) {
  const fs::path compiler = find_compiler();
  std::vector<std::string> command = compiler_flags(target);
  command.insert(command.begin(), compiler);
  // GCC cannot vectorise the branches that jump threading makes of a clamp. Clang refuses the flag.
  const std::string source =
      "#pragma GCC optimize(\"no-thread-jumps\")\n"
      "#include \"kernels/portable/kernel_api.hpp\"\n" +
      kernel_source(kernel, 0) +
      "extern \"C\" __attribute__((flatten, visibility(\"default\")))\n"
      "void run(const framefuse::Strip& strip, const framefuse::Arguments& arguments) {\n"
      "  framefuse::api::run_strip<framefuse::api::kernel_0::Entry>(strip, arguments);\n"
      "}\n";
  std::error_code unknown;
  const std::string recipe =
      fmt::format("{} {} {}\n{}", fmt::join(command, " "), fs::file_size(compiler, unknown),
                  fs::last_write_time(compiler, unknown).time_since_epoch().count(), source);
  return cached_code(recipe, [&] { return compile(kernel, source, command); });
}

}  // namespace

KernelLibrary::KernelLibrary(const UserKernel& kernel, std::int64_t target)
    : file_(::memfd_create("framefuse-kernel", MFD_CLOEXEC), "load a compiled kernel"),
      library_(nullptr, ::dlclose) {
  const std::string code = machine_code(kernel, target);
  if (::write(file_.get(), code.data(), code.size()) != std::ssize(code))
    throw_system_error("load a compiled kernel");
  library_.reset(::dlopen(fmt::format("/proc/self/fd/{}", file_.get()).c_str(), RTLD_NOW | RTLD_LOCAL));
  if (library_) function_ = reinterpret_cast<StripFunction>(::dlsym(library_.get(), "run"));
  if (function_ == nullptr) throw Error(fmt::format("cannot load a compiled kernel: {}", ::dlerror()));
}

}  // namespace framefuse
