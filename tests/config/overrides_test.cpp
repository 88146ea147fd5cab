#include <fmt/format.h>

#include <random>

#include "config/values.hpp"
#include "tests/config/refusal.hpp"

namespace framefuse::config {
namespace {

FilterSpec filter_of(const std::string& flag) { return load("", {flag}).filters.at(0); }

TEST(FilterFlag, AppendsUnderUniqueNamesThatSetCanReach) {
  const JobSettings job = load("[filter.blur]", {"blur sigma=3", "invert", "BLUR"}, {"filter.blur3.sigma=7"});
  EXPECT_THAT(names_of(job.filters), ElementsAre("blur", "blur2", "invert", "blur3"));
  EXPECT_EQ(job.filters[0].number("sigma"), 2);
  EXPECT_EQ(job.filters[1].number("sigma"), 3);
  EXPECT_EQ(job.filters[3].number("sigma"), 7);
}

TEST(FilterFlag, AValueRunsToTheNextKey) {
  const FilterSpec label = filter_of(" label  Text=it's #1 ; really size = 3\tbold=on ");
  EXPECT_EQ(label.text("text"), "it's #1 ; really");
  EXPECT_EQ(label.number("size"), 3);
  EXPECT_EQ(label.values.at("bold"), Value(true));
  EXPECT_EQ(filter_of("label text='a size=1' size=2").text("text"), "a size=1");
  EXPECT_EQ(filter_of("label text= size=2").text("text"), "");
  EXPECT_EQ(filter_of("kernel file=my kernels/a.cu").text("file"), "my kernels/a.cu");
}

TEST(FilterFlag, CodeKeepsItsSpacesAndAssignments) {
  for (const std::string code :
       {"return {p.b, p.g, p.r, p.a};", "float g=p.g; amount=0; return {g, g, g, 1};",
        "if (c.x == 0) { p.r = 1; }\nreturn p;"}) {
    EXPECT_EQ(filter_of("kernel code=" + code).text("code"), code);
    for (const std::string& flag : {"kernel code=\"" + code + "\" amount=2",
                                    "kernel code=" + code + " amount=2", "kernel amount=2 code=" + code}) {
      EXPECT_EQ(filter_of(flag).text("code"), code);
      EXPECT_EQ(filter_of(flag).number("amount"), 2);
    }
  }
}

TEST(FilterFlag, NamesMistakes) {
  EXPECT_THAT(refusal("", {"blur=2"}), AllOf(StartsWith("-f: "), HasSubstr("Did you mean \"blur\"?")));
  EXPECT_THAT(refusal("", {""}), HasSubstr("The types are"));
  EXPECT_THAT(refusal("", {"blur 2"}), AllOf(HasSubstr("expected key=value"), HasSubstr("sigma")));
  EXPECT_THAT(refusal("", {"blur sigma=1 sigma=2"}), HasSubstr("repeated"));
  EXPECT_THAT(refusal("", {"blur sigma=1 invert"}), HasSubstr("not \"1 invert\""));
  EXPECT_THAT(refusal("", {"label text='a"}), HasSubstr("quote"));
}

TEST(SetFlag, WinsOverTheFileAndTheLastOneWins) {
  const JobSettings job = load(
      "[input]\npath = a.mp4\n[filter.a.b]\ntype = blur\nsigma = 0\n[output]\ncrf = 1", {},
      {"input.path=b.mp4", "Filter.A.B.Sigma = 4", "output.crf=2", "output.crf=3", "pipeline.backend=cpu"});
  EXPECT_EQ(job.input.path, "b.mp4");
  EXPECT_EQ(job.filters.at(0).number("sigma"), 4);
  EXPECT_THAT(job.output.options, ElementsAre(::testing::FieldsAre("crf", "3", "--set")));
  EXPECT_EQ(job.pipeline.backend, BackendChoice::cpu);
}

TEST(SetFlag, TakesAnyFileNameAsItStands) {
  const std::string alphabet = "a.=%:#; \"'\\[\n\xe9";
  std::mt19937 random(2);
  for (int round = 0; round < 1000; ++round) {
    std::string name(1 + random() % 8, ' ');
    for (char& c : name) c = alphabet[random() % alphabet.size()];
    ASSERT_EQ(load("", {}, {"input.path=" + name}).input.path, name);
  }
}

TEST(SetFlag, NamesMistakes) {
  for (const std::string flag : {"crf=18", "output.crf", "output.=1", "filter.blur=2", ""}) {
    EXPECT_THAT(refusal("", {}, {flag}), StartsWith("--set: expected SECTION.KEY=VALUE"));
  }
  EXPECT_THAT(refusal("", {}, {"ouput.crf=1"}), HasSubstr("Did you mean \"output\"?"));
  EXPECT_THAT(refusal("", {"blur"}, {"filter.blru.sigma=1"}), HasSubstr("Did you mean \"blur\"?"));
}

TEST(Overrides, AFileAndBothFlagsGiveTheSameNumber) {
  std::mt19937 random(3);
  for (int round = 0; round < 300; ++round) {
    const double sigma = std::uniform_real_distribution(0.1, 500.0)(random);
    const std::string pair = fmt::format("sigma={}", sigma);
    for (const JobSettings& job : {load("[filter.blur]\n" + pair), load("", {"blur " + pair}),
                                   load("", {"blur"}, {"filter.blur." + pair})}) {
      ASSERT_EQ(job.filters.at(0).number("sigma"), sigma);
    }
  }
}

}  // namespace
}  // namespace framefuse::config
