// Reads a kernel's declarations and finds what it uses. The compilers judge the rest.
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <set>
#include <utility>

#include "framefuse/error.hpp"
#include "kernels/letter_case.hpp"
#include "kernels/user/user_kernel.hpp"

namespace framefuse {
namespace {

struct Token {
  enum class Kind { space, comment, word, number, string, symbol };
  Kind kind = Kind::symbol;
  std::string_view text;
  int line = 1;
};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word_part(char c) { return is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); }

/// A literal such as 0.5 or 1e3, which would bring slow double arithmetic into the kernel.
bool is_double_literal(std::string_view number) {
  return number.find_first_not_of("0123456789.eE+-'") == std::string_view::npos &&
         number.find_first_of(".eE") != std::string_view::npos;
}

class Parser {
 public:
  explicit Parser(UserKernel& kernel) : kernel_(kernel) {}

  void parse(std::string_view source) {
    split(source);
    for (; next_ < tokens_.size(); ++next_) read(tokens_[next_]);
    if (!open_braces_.empty()) fail(open_braces_.back(), "this { is never closed");
    if (!has_apply_) fail(1, "the kernel must define: Pixel apply(Pixel p, Context c)");
  }

 private:
  [[noreturn]] void fail(int line, const std::string& message) const {
    throw ConfigError(kernel_message(kernel_, line, message));
  }

  [[nodiscard]] Token first_token(std::string_view rest, int line) const {
    using enum Token::Kind;
    const auto token = [&](Token::Kind kind, std::size_t size) {
      return Token{kind, rest.substr(0, size), line};
    };
    if (rest.starts_with("//")) return token(comment, rest.find('\n'));
    if (rest.starts_with("/*")) {
      const std::size_t end = rest.find("*/", 2);
      if (end == std::string_view::npos) fail(line, "this comment is never closed");
      return token(comment, end + 2);
    }
    const char first = rest[0];
    std::size_t size = 1;
    if (first == '"' || first == '\'') {
      while (size < rest.size() && rest[size] != first && rest[size] != '\n')
        size += rest[size] == '\\' ? 2 : 1;
      if (size >= rest.size() || rest[size] != first) fail(line, "this quotation is never closed");
      return token(string, size + 1);
    }
    if (is_digit(first) || (first == '.' && rest.size() > 1 && is_digit(rest[1]))) {
      for (; size < rest.size(); ++size) {
        const bool exponent_sign = (rest[size] == '+' || rest[size] == '-') && (rest[size - 1] | 0x20) == 'e';
        if (!is_word_part(rest[size]) && rest[size] != '.' && rest[size] != '\'' && !exponent_sign) break;
      }
      return token(number, size);
    }
    if (is_word_part(first)) return token(word, std::ranges::find_if_not(rest, is_word_part) - rest.begin());
    if (rest.starts_with("\xC2\xA0"))
      return token(comment, 2);  // Code pasted from a page has no-break spaces.
    if (std::string_view(" \t\r\n").find(first) != std::string_view::npos) return token(space, 1);
    if (first < ' ' || first > '~') fail(line, "only ASCII can stand outside comments and quotations");
    return token(symbol, rest.starts_with("->") || rest.starts_with("::") || rest.starts_with("/=") ||
                                 rest.starts_with("%=")
                             ? 2
                             : 1);
  }

  void split(std::string_view rest) {
    for (int line = 1; !rest.empty();) {
      const Token& token = tokens_.emplace_back(first_token(rest, line));
      line += static_cast<int>(std::ranges::count(token.text, '\n'));
      rest.remove_prefix(token.text.size());
    }
  }

  static bool is_blank(const Token& token) {
    return token.kind == Token::Kind::space || token.kind == Token::Kind::comment;
  }

  /// Keeps the line numbers.
  void leave_out(const Token& token) {
    kernel_.code += ' ';
    kernel_.code.append(std::ranges::count(token.text, '\n'), '\n');
  }

  void read(const Token& token) {
    if (token.kind == Token::Kind::comment) return leave_out(token);
    if (open_braces_.empty() && (token.text == "PARAM" || token.text == "IMAGE")) return declare(token);
    if (token.text != "\r") kernel_.code += token.text;
    if (is_blank(token)) return;
    if (token.kind == Token::Kind::number && is_double_literal(token.text)) kernel_.code += 'F';
    if (token.kind == Token::Kind::word) note_word(token);
    if (token.kind == Token::Kind::symbol) guard_division(token);
    if (token.text == "{") open_braces_.push_back(token.line);
    if (token.text == "}") {
      if (open_braces_.empty()) fail(token.line, "this } closes nothing");
      open_braces_.pop_back();
    }
    earlier_ = {token.text, earlier_[0]};
  }

  /// See `Guard` in kernel_math.hpp. A literal that is not zero needs none.
  void guard_division(const Token& symbol) {
    if ((symbol.text[0] != '/' && symbol.text[0] != '%') || earlier_[0] == "operator" ||
        symbol.line == condition_line_)
      return;
    const auto divisor = std::find_if_not(tokens_.begin() + next_ + 1, tokens_.end(), is_blank);
    if (divisor != tokens_.end() && divisor->kind == Token::Kind::number &&
        divisor->text.find_first_of("123456789") != std::string_view::npos)
      return;
    kernel_.code += fmt::format(" ::framefuse::api::detail::Guard() {} ", symbol.text.back());
  }

  void note_word(const Token& word) {
    const std::string_view name = word.text;
    if (name == "PARAM" || name == "IMAGE")
      fail(word.line, fmt::format("{} belongs outside every function", name));
    if (earlier_[0] == "#" && (name.starts_with("include") || name == "import" || name == "line")) {
      fail(word.line, fmt::format("a kernel cannot use #{}; its mathematics needs no header", name));
    }
    if (earlier_[0] == "#" && (name == "if" || name == "elif")) condition_line_ = word.line;
    if (earlier_[0] == "define" && earlier_[1] == "#") kernel_.macros.emplace_back(name);
    if (name == "apply" && open_braces_.empty() && !std::exchange(has_apply_, true))
      kernel_.apply_line = word.line;
    // A call that this misses does not compile, because the Context then lacks it.
    const bool on_image = std::ranges::count(kernel_.images, lower_case(earlier_[1])) > 0;
    if ((earlier_[0] == "." || earlier_[0] == "->") && !on_image) {
      kernel_.reads_neighbours |= name == "at" || name == "sample";
      kernel_.reads_previous |= name == "previous" || name == "sample_previous";
    }
  }

  /// The comma-separated arguments of the declaration at `next_`, which it leaves on the closing bracket.
  std::vector<std::string> take_arguments(const std::string& usage) {
    const int line = tokens_[next_].line;
    std::vector<std::string> arguments;
    while (++next_ < tokens_.size()) {
      const Token& token = tokens_[next_];
      leave_out(token);
      if (is_blank(token)) continue;
      if (token.text == (arguments.empty() ? "(" : ",")) {
        arguments.emplace_back();
      } else if (arguments.empty()) {
        break;
      } else if (token.text == ")") {
        return arguments;
      } else {
        arguments.back() += token.text;
      }
    }
    fail(line, usage);
  }

  [[nodiscard]] double to_number(std::string_view text, int line) const {
    const std::string_view typed = text;
    if (text.starts_with('+')) text.remove_prefix(1);
    if (text.ends_with('f') || text.ends_with('F')) text.remove_suffix(1);
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || !(std::abs(value) <= 1e38)) {
      fail(line, fmt::format("\"{}\" is not a plain number", typed));
    }
    return value;
  }

  void check_name(const std::string& name, int line) const {
    static const std::set<std::string> taken{
        "x",    "y",     "u",      "v",        "width",  "height",
        "at",   "frame", "time",   "previous", "type",   "sample_previous",
        "file", "code",  "sample", "random",   "enabled"};
    if (name.empty() || is_digit(name[0]) || !std::ranges::all_of(name, is_word_part)) {
      fail(line, fmt::format("\"{}\" is not a name of letters, digits and _", name));
    }
    const std::string key = lower_case(name);
    if (taken.contains(key) || std::ranges::count(kernel_.parameters, key, &Parameter::name) > 0) {
      fail(line, fmt::format("the name \"{}\" is taken; choose another", name));
    }
  }

  void declare(const Token& keyword) {
    const bool image = keyword.text == "IMAGE";
    const std::string usage =
        image ? R"(write IMAGE(name) or IMAGE(name, "help"))"
              : R"(write PARAM(name, default, minimum, maximum), with "help" if you like)";
    std::vector<std::string> arguments = take_arguments(usage);
    std::string help;
    if (arguments.size() > 1 && arguments.back().starts_with('"')) {
      help = arguments.back().substr(1, arguments.back().size() - 2);
      arguments.pop_back();
    }
    if (arguments.size() != (image ? 1 : 4)) fail(keyword.line, usage);
    check_name(arguments[0], keyword.line);
    const std::string key = lower_case(arguments[0]);
    if (image) {
      kernel_.images.push_back(key);
      kernel_.parameters.push_back(Parameter::string(key, Parameter::Kind::image, help));
    } else {
      const double initial = to_number(arguments[1], keyword.line);
      const double minimum = to_number(arguments[2], keyword.line);
      const double maximum = to_number(arguments[3], keyword.line);
      if (initial < minimum || initial > maximum) {
        fail(keyword.line,
             fmt::format("the default {} is not from {} to {}; {}", initial, minimum, maximum, usage));
      }
      kernel_.parameters.push_back(Parameter::number(key, initial, minimum, maximum, help));
    }
    kernel_.members.push_back({arguments[0], keyword.line});
    if (kernel_.images.size() > max_kernel_images ||
        kernel_.parameters.size() - kernel_.images.size() > max_kernel_numbers) {
      fail(keyword.line, fmt::format("a kernel can have {} parameters and {} images at most",
                                     max_kernel_numbers, max_kernel_images));
    }
  }

  UserKernel& kernel_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  std::array<std::string_view, 2> earlier_;  ///< The last two tokens that were not blank, the latest first.
  std::vector<int> open_braces_;             ///< Their lines.
  int condition_line_ = 0;                   ///< Of the last #if or #elif.
  bool has_apply_ = false;
};

}  // namespace

UserKernel parse_kernel(std::string text, Origin origin) {
  if (text.size() > max_kernel_bytes) {
    throw ConfigError(fmt::format("{}: a kernel can be {} KiB at most", origin.file, max_kernel_bytes >> 10));
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  UserKernel kernel;
  kernel.origin = std::move(origin);
  kernel.text = std::move(text);
  if (kernel.text.find('\0') != std::string::npos) {
    throw ConfigError(fmt::format("{}: the file is not UTF-8 text; save it as UTF-8", kernel.origin.file));
  }
  Parser(kernel).parse(kernel.text);
  return kernel;
}

UserKernel parse_kernel_body(const std::string& body, const Origin& origin) {
  UserKernel kernel;
  kernel.origin = origin;
  kernel.text = body;
  // The body ends its own line, as it may end in a comment; its last semicolon is optional.
  Parser(kernel).parse("Pixel apply(Pixel p, Context c) { " + body + "\n; }");
  return kernel;
}

UserKernel read_kernel_file(const std::string& path, const Origin& named_at) {
  std::error_code error;
  const auto size = std::filesystem::file_size(path, error);  // Also refuses folders, pipes and devices.
  std::string text(error ? 0 : std::min<std::uintmax_t>(size, max_kernel_bytes + 1), '\0');
  if (!error && !std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text))) {
    error.assign(errno, std::generic_category());
  }
  if (error) {
    throw ConfigError(
        fmt::format("{}: cannot read the kernel {}: {}", to_string(named_at), path, error.message()));
  }
  return parse_kernel(std::move(text), {path, 1});
}

}  // namespace framefuse
