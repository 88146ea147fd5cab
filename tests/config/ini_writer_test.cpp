#include "config/ini_writer.hpp"

#include <gtest/gtest.h>

#include "tests/config/sample_types.hpp"

namespace framefuse::config {
namespace {

std::string with_sigma(std::string_view text, const std::string& value = "12.5") {
  return with_value(text, "job.ini", "filter.blur", "sigma", value).value_or("no such section");
}

TEST(IniWriter, ChangesOnlyTheValue) {
  EXPECT_EQ(with_sigma("[filter.a]\nsigma=1\n; sigma = 3\n[Filter.Blur]\n\tSigma: 2 # was 2\n"),
            "[filter.a]\nsigma=1\n; sigma = 3\n[Filter.Blur]\n\tSigma: 12.5 # was 2\n");
  EXPECT_EQ(with_sigma("\ufeff[filter.blur]\r\nsigma = \"2\"  \r\n"),
            "\ufeff[filter.blur]\r\nsigma = \"12.5\"  \r\n");
  EXPECT_EQ(with_sigma("[filter.blur]\nsigma = 2"), "[filter.blur]\nsigma = 12.5");
}

TEST(IniWriter, KeepsACommentInItsColumn) {
  EXPECT_EQ(with_sigma("[filter.blur]\nsigma = 2       ; soft"), "[filter.blur]\nsigma = 12.5    ; soft");
  EXPECT_EQ(with_sigma("[filter.blur]\nsigma = 2.25  ; soft", "3"), "[filter.blur]\nsigma = 3     ; soft");
  EXPECT_EQ(with_sigma("[filter.blur]\nsigma = 2  ; soft"), "[filter.blur]\nsigma = 12.5  ; soft");
}

TEST(IniWriter, AddsAKeyAfterTheLastOfItsSection) {
  EXPECT_EQ(with_sigma("[filter.blur] ; a\r\n\r\n; next\r\n[output]"),
            "[filter.blur] ; a\r\nsigma = 12.5\r\n\r\n; next\r\n[output]");
  EXPECT_EQ(with_sigma("[filter.blur]\ntype = blur"), "[filter.blur]\ntype = blur\nsigma = 12.5");
  EXPECT_EQ(with_sigma("[output]\n"), "no such section");
}

TEST(Enabled, LeavesAFilterOutOfTheChainButChecksIt) {
  const JobSettings job = load("[filter.off]\ntype = blur\nenabled = no\n[filter.blur]\n");
  ASSERT_EQ(job.filters.size(), 1U);
  EXPECT_EQ(job.filters[0].name, "blur");
  ASSERT_EQ(job.listed_filters.size(), 2U);
  EXPECT_EQ(job.listed_filters[0].values.at("enabled"), Value(false));
  EXPECT_THROW(load("[filter.blur]\nenabled = no\nsigma = -1\n"), ConfigError);
  EXPECT_THROW(load("[filter.blur]\nenabled = perhaps\n"), ConfigError);
}

}  // namespace
}  // namespace framefuse::config
