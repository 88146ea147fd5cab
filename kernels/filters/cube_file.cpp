#include "kernels/filters/cube_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "framefuse/error.hpp"
#include "kernels/filters/value_text.hpp"
#include "kernels/letter_case.hpp"

namespace framefuse {
namespace {

constexpr std::size_t longest_line = 4096;
constexpr int most_lines = 10'000'000;

class Parser {
 public:
  Parser(std::istream& text, const std::string& name) : text_(*text.rdbuf()), name_(name) {}

  CubeFile parse() {
    while (next_line()) {
      if (words_.empty()) continue;
      std::isalpha(static_cast<unsigned char>(words_[0][0])) != 0 ? read_keyword() : read_entry();
    }
    if (expected() == 0) fail("there is no LUT_1D_SIZE or LUT_3D_SIZE; this is not a .cube file");
    if (entries_ < expected())
      fail(fmt::format("the file ends after {} of its {} entries", entries_, expected()));
    for (const CubeFile::Table* table : {&file_.curves, &file_.cube}) {
      for (int channel = 0; channel < 3; ++channel) {
        if (table->highest[channel] - table->lowest[channel] < 1e-6) {
          throw ConfigError(name_ + ": the domain's maximum must be above its minimum");
        }
      }
    }
    return file_;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw ConfigError(fmt::format("{}:{}: {}", name_, std::max(number_, 1), cause));
  }

  [[nodiscard]] int expected() const {
    return file_.curves.size + file_.cube.size * file_.cube.size * file_.cube.size;
  }

  /// Lines end in LF, CRLF or CR.
  bool next_line() {
    constexpr int end = std::char_traits<char>::eof();
    if (text_.sgetc() == end) return false;
    if (++number_ > most_lines) fail("the file has too many lines");
    line_.clear();
    int c = 0;
    while ((c = text_.sbumpc()) != end && c != '\n' && c != '\r') {
      if (c == 0) fail("the file is not UTF-8 text; save it as UTF-8");
      if (line_.size() == longest_line)
        fail(fmt::format("a line can be {} characters at most", longest_line));
      line_ += static_cast<char>(c);
    }
    if (c == '\r' && text_.sgetc() == '\n') text_.sbumpc();
    std::string_view rest = std::string_view(line_).substr(0, line_.find('#'));
    if (number_ == 1 && rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
    words_.clear();
    for (std::size_t at = 0; (at = rest.find_first_not_of(" \t", at)) != std::string_view::npos;
         at += words_.back().size()) {
      words_.push_back(rest.substr(at, rest.find_first_of(" \t", at) - at));
    }
    return true;
  }

  /// The line's `count` words from `first` on, which must be all that it has.
  [[nodiscard]] std::array<double, 3> numbers(std::size_t first, std::size_t count) const {
    std::array<double, 3> values{};
    for (std::size_t index = 0; index < count && first + index < words_.size(); ++index) {
      const std::string_view word = words_[first + index];
      const auto value = parse_decimal(word, 1e30);
      if (!value) {
        fail(fmt::format("\"{:.40}\" is not a number{}", word,
                         word.find(',') == std::string_view::npos
                             ? ""
                             : "; decimals follow a point, and blanks stand between numbers"));
      }
      values[index] = *value;
    }
    if (words_.size() != first + count)
      fail(fmt::format("this line needs {} number{}, and has {}", count, count == 1 ? "" : "s",
                       words_.size() - first));
    return values;
  }

  void read_size(CubeFile::Table& table, int largest) const {
    const double size = numbers(1, 1)[0];
    if (table.size != 0 || entries_ > 0)
      fail(fmt::format("{} must come once, before the entries", words_[0]));
    if (size < 2 || size > largest || size != std::floor(size))
      fail(fmt::format("{} must be a whole number from 2 to {}", words_[0], largest));
    table.size = static_cast<int>(size);
  }

  void read_range(CubeFile::Table& table) const {
    const auto range = numbers(1, 2);
    table.lowest.fill(range[0]);
    table.highest.fill(range[1]);
  }

  void read_keyword() {
    const std::string keyword = lower_case(words_[0]);
    if (keyword == "lut_1d_size") return read_size(file_.curves, CubeFile::max_1d_size);
    if (keyword == "lut_3d_size") return read_size(file_.cube, CubeFile::max_3d_size);
    if (keyword == "lut_1d_input_range") return read_range(file_.curves);
    if (keyword == "lut_3d_input_range") return read_range(file_.cube);
    if (keyword == "domain_min") {
      file_.curves.lowest = file_.cube.lowest = numbers(1, 3);
    } else if (keyword == "domain_max") {
      file_.curves.highest = file_.cube.highest = numbers(1, 3);
    } else if (keyword == "lut_in_video_range") {
      file_.takes_video_range = true;
    } else if (keyword == "lut_out_video_range") {
      file_.gives_video_range = true;
    } else if (keyword != "title") {
      fail(fmt::format("\"{:.40}\" is neither a number nor a keyword of the .cube format", words_[0]));
    }
  }

  void read_entry() {
    if (expected() == 0) fail("LUT_1D_SIZE or LUT_3D_SIZE must come before the entries");
    if (entries_ == expected())
      fail(fmt::format("there are more than the {} entries that the size gives", expected()));
    std::vector<float>& entries = *(entries_++ < file_.curves.size ? file_.curves : file_.cube).entries;
    for (const double value : numbers(0, 3)) entries.push_back(static_cast<float>(value));
    entries.push_back(0);
  }

  std::streambuf& text_;
  const std::string& name_;
  std::string line_;
  std::vector<std::string_view> words_;
  int number_ = 0;
  int entries_ = 0;
  CubeFile file_;
};

}  // namespace

CubeFile parse_cube(std::istream& text, const std::string& name) { return Parser(text, name).parse(); }

}  // namespace framefuse
