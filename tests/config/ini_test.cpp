#include <fmt/format.h>

#include <random>

#include "tests/config/refusal.hpp"

namespace framefuse::config {
namespace {

std::string path_of(const std::string& typed) { return load("[input]\npath = " + typed).input.path; }
std::string code_of(const std::string& typed) {
  return load("[filter.kernel]\ncode = " + typed).filters.at(0).text("code");
}
std::string text_of(const std::string& typed) {
  return load("[filter.label]\ntext = " + typed).filters.at(0).text("text");
}

TEST(Ini, KeepsEmptySectionsInFileOrder) {
  const JobSettings job =
      load("[filter.invert]\n[output]\n[filter.b]\ntype = blur\n[filter.a]\ntype = invert");
  ASSERT_EQ(job.filters.size(), 3U);
  EXPECT_EQ(job.filters[0].name, "invert");
  EXPECT_EQ(job.filters[1].type->name, "blur");
  EXPECT_EQ(job.filters[2].name, "a");
}

TEST(Ini, CountsLinesWithEveryLineEnd) {
  for (const char* end : {"\n", "\r\n", "\r"}) {
    EXPECT_THAT(refusal(fmt::format("; note{0}{0}[filter.blur]{0}sigma = 0{0}", end)),
                StartsWith("jobs/job.ini:4: "));
  }
}

TEST(Ini, NamesWhatIsRepeated) {
  EXPECT_THAT(refusal("[filter.blur]\nsigma = 1\nSigma = 2"),
              AllOf(StartsWith("jobs/job.ini:3: key \"sigma\" is repeated"), HasSubstr("line 2")));
  EXPECT_THAT(refusal("[filter.blur]\n[input]\n[Filter.Blur]"),
              AllOf(StartsWith("jobs/job.ini:3: section \"filter.blur\" is repeated"), HasSubstr("line 1")));
}

TEST(Ini, NamesLinesThatItCannotRead) {
  EXPECT_THAT(refusal("[input"), HasSubstr("closing \"]\""));
  EXPECT_THAT(refusal("[input] path = a.mp4"), HasSubstr("a line of its own"));
  EXPECT_THAT(refusal("path = a.mp4"), HasSubstr("needs a section"));
  EXPECT_THAT(refusal("[filter.blur]\nsigma 2"), HasSubstr(":2: \"sigma 2\" is not \"key = value\""));
  EXPECT_THAT(refusal("[output]\n// crf = 2"), HasSubstr("is not \"key = value\""));
  EXPECT_THAT(refusal("[input]\npath = \"a.mp4"), HasSubstr("does not close"));
  EXPECT_THAT(refusal(std::string("\xff\xfe[\0i\0", 6)), HasSubstr("UTF-8"));
}

TEST(Ini, FileNamesAreJustNames) {
  for (const std::string name :
       {"100%.mp4", "a:b.mp4", "a#b;c.mp4", "take #2.mp4", "#1.mp4", "my clip.mp4", "it's.mp4",
        "\"best\" of.mp4", "été.mp4", "a=b.mp4", "v1.2 #3 #4.mov", "a\\b.mp4", "\xe9.mp4"}) {
    EXPECT_EQ(path_of(name), "jobs/" + name);
    EXPECT_EQ(path_of(name + "  ; was old.mp4"), "jobs/" + name);
    EXPECT_EQ(path_of(name + " #old.mp4"), "jobs/" + name);
  }
  EXPECT_EQ(path_of("\" a ; b # c.mp4\" ; \"note\""), "jobs/ a ; b # c.mp4");
  EXPECT_EQ(path_of("recording ; no extension"), "jobs/recording");
  EXPECT_EQ(path_of("/dev/video0 ;clip.mp4"), "/dev/video0");
  EXPECT_EQ(path_of("- #clip.mp4"), "-");
}

TEST(Ini, AsksForQuotesWhereACommentMayBePartOfAName) {
  EXPECT_THAT(refusal("[input]\npath = a ; b.mp4"), HasSubstr("could be \"a\" or \"a ; b.mp4\""));
  EXPECT_THAT(refusal("[input]\npath = a # b.mp4"), HasSubstr("Put it in quotes"));
}

TEST(Ini, CodeKeepsItsSemicolons) {
  for (const std::string code : {"return {p.b, p.g, p.r, p.a};", "float g = p.g; return {g, g, g, 1};",
                                 "Pixel q = {0, 0, 0, 1} ; return q ;", "for (int i = 0; ; ++i) return p;"}) {
    EXPECT_EQ(code_of(code), code);
    EXPECT_EQ(code_of(code + "   ; a comment; more"), code);
    EXPECT_EQ(code_of(code + " # a comment"), code);
    EXPECT_EQ(code_of('"' + code + "\" ; a comment"), code);
  }
}

TEST(Ini, TextEndsOnlyAtAMarkAfterABlank) {
  EXPECT_EQ(text_of("a;b#c ; d"), "a;b#c");
  EXPECT_EQ(text_of("#ff8000 # orange"), "#ff8000");
  EXPECT_EQ(text_of("; nothing"), "");
  EXPECT_EQ(text_of("\"say \"hi\" now\""), "say \"hi\" now");
}

TEST(Ini, ReadsUpToItsLimitAndNoFurther) {
  const std::string start = "[filter.label]\ntext = ";
  const std::string text(max_ini_bytes - start.size(), 'x');
  EXPECT_EQ(load(start + text).filters.at(0).text("text"), text);
  EXPECT_THAT(refusal(start + text + 'x'), HasSubstr("at most 1 MiB"));
}

TEST(Ini, MessagesStayOneShortLine) {
  const std::string message = refusal("", {"blur sigma=1\n" + std::string(100'000, 'x')});
  EXPECT_LT(message.size(), 300U);
  EXPECT_THAT(message, Not(HasSubstr("\n")));
}

/// Types INI lines in a random mix of people's habits.
class Typist {
 public:
  explicit Typist(unsigned seed)
      : random_(seed), text_(any({"", "\ufeff"})), line_end_(any({"\n", "\r\n"})) {}

  void section(const std::string& name) { line('[' + blank() + any_case(name) + blank() + ']'); }
  void key(const std::string& name, const std::string& value) {
    const std::string quoted = any({value, '"' + value + '"', '\'' + value + '\'', "“" + value + "”"});
    line(any_case(name) + blank() + any({"=", "=", ":"}) + blank() + quoted);
  }
  std::string any(const std::vector<std::string>& choices) { return choices[random_() % choices.size()]; }
  std::string any_case(std::string word) {
    for (char& c : word) c = random_() % 3 == 0 ? static_cast<char>(std::toupper(c)) : c;
    return word;
  }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string blank() { return any({"", " ", "  ", "\t", "\u00a0"}); }
  void line(const std::string& content) {
    text_ += any({"", line_end_, "; sigma = 9" + line_end_, "  # [filter.x]" + line_end_});
    text_ += blank() + content + any({"", blank(), " ; it's a note", "\t# \"b\"; c"}) + line_end_;
  }

  std::mt19937 random_;
  std::string text_;
  std::string line_end_;
};

TEST(Ini, EveryWayOfTypingAFileGivesTheSameSettings) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    Typist typist(seed);
    typist.section("input");
    typist.key("path", "My Clip #2.mp4");
    typist.key("start", typist.any({"90.5", "1:30.5", "00:01:30.50"}));
    typist.section("filter.invert");
    typist.section("filter.soft");
    typist.key("sigma", typist.any({"1.5", "+1.50", "15e-1"}));
    typist.key("type", typist.any_case("blur"));
    typist.section("filter.kernel");
    typist.key("code", "p.r *= 2; return p;");
    typist.section("output");
    typist.key("overwrite", typist.any_case(typist.any({"yes", "on", "true", "1"})));
    typist.key("crf", "18");
    SCOPED_TRACE(typist.text());

    const JobSettings job = load(typist.text());
    ASSERT_EQ(job.input.path, "jobs/My Clip #2.mp4");
    ASSERT_EQ(job.input.start, 90.5);
    ASSERT_EQ(job.filters.size(), 3U);
    ASSERT_EQ(job.filters[1].number("sigma"), 1.5);
    ASSERT_EQ(job.filters[2].text("code"), "p.r *= 2; return p;");
    ASSERT_TRUE(job.output.overwrite);
    ASSERT_EQ(job.output.options.at(0).key + '=' + job.output.options.at(0).value, "crf=18");
  }
}

TEST(Ini, ADamagedFileLoadsOrIsRefusedWithItsPlace) {
  const std::string clean =
      "[input]\npath = 'a b.mp4' ; c\nstart = 1:30\n[filter.x]\ntype = label\nsize = 3\n";
  const std::string noise = "[]=:;#\"' \n.,-9x\xc2\xa0";
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string text = clean;
    for (int edit = 0; edit < 3; ++edit) text[random() % text.size()] = noise[random() % noise.size()];
    try {
      load(text);
    } catch (const ConfigError& error) {
      ASSERT_THAT(error.what(), ::testing::MatchesRegex("jobs/job.ini:[1-9]: .*")) << text;
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace framefuse::config
