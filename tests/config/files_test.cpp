// The real filters and real files: what `load_settings` adds to the parsers.
#include <gmock/gmock.h>

#include <filesystem>

#include "config/job_settings.hpp"
#include "config/values.hpp"
#include "framefuse/job.hpp"

namespace framefuse {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

fs::path examples() { return FRAMEFUSE_EXAMPLES; }

TEST(Files, EveryExampleLoads) {
  int count = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(examples())) {
    const fs::path& file = entry.path();
    if (file.extension() != ".ini") continue;
    EXPECT_FALSE(load_settings({file}).filters.empty()) << file;
    ++count;
  }
  EXPECT_GE(count, 5);
}

TEST(Files, AJobListsTheFilesThatItNames) {
  const fs::path ini = examples() / "whole-job.ini";
  EXPECT_THAT(files_of({ini}), ElementsAre(ini, examples() / "holiday.mp4", examples() / "holiday-soft.mp4"));
  EXPECT_THAT(files_of({{}, {}, {"input.path=-", "output.path=null"}}), ElementsAre(fs::path("/dev/stdin")));
  EXPECT_THAT(files_of({{}, {}, {"input.path=file:///a.mp4"}}), ElementsAre(fs::path("/a.mp4")));
}

TEST(Files, EveryFilterIsDescribedAndItsDefaultsAreAllowed) {
  ASSERT_FALSE(filter_types().empty());
  for (const FilterType& type : filter_types()) {
    const std::string help = describe_filters(type.name);
    // The whole list gives the keys of the scope once, at its end.
    const std::size_t scope = help.find("\nTo limit or weaken it\n");
    EXPECT_EQ(scope != std::string::npos, type.takes_scope);
    EXPECT_THAT(describe_filters(), HasSubstr(help.substr(0, scope)));
    for (const Parameter& parameter : type.parameters) {
      EXPECT_THAT(help, HasSubstr(parameter.help));
      EXPECT_THAT(help, HasSubstr(config::allowed_values(parameter)));
      if (const auto* number = std::get_if<double>(&parameter.initial)) {
        EXPECT_TRUE(*number >= parameter.minimum && *number <= parameter.maximum)
            << type.name << parameter.name;
      }
    }
  }
}

}  // namespace
}  // namespace framefuse
