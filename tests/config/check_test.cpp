#include <fmt/format.h>

#include <cstdlib>

#include "kernels/nearest_name.hpp"
#include "tests/config/refusal.hpp"

namespace framefuse::config {
namespace {

TEST(Check, NothingGivenMeansDefaults) {
  const JobSettings job = load("[input]\n[filter.label]\n[output]\n[pipeline]");
  EXPECT_EQ(job.input.path, "");
  EXPECT_FALSE(job.input.stream || job.input.duration || job.input.frames);
  EXPECT_FALSE(job.output.overwrite || job.pipeline.watch);
  EXPECT_EQ(job.pipeline.backend, BackendChoice::automatic);
  const std::map<std::string, Value> defaults{
      {"text", std::string()}, {"corner", std::string("top")}, {"size", 12.0}, {"bold", false}};
  EXPECT_EQ(job.filters.at(0).values, defaults);
}

TEST(Check, EveryKeyReachesItsSetting) {
  const JobSettings job = load(R"([input]
path = /in.ts
format = MPEGTS
stream = 0
start = 1:02:03.5
duration = 90:00
frames = 5000000000
[output]
path = ../out.mkv
format = matroska
codec = FFV1
pixel_format = yuv444p
overwrite = on
x264-params = Keyint=1:a=b ; note
[pipeline]
backend = CUDA
device = 1
threads = 3
watch = yes)");
  EXPECT_EQ(job.input.path, "/in.ts");
  EXPECT_EQ(job.input.format, "mpegts");
  EXPECT_EQ(job.input.stream, 0);
  EXPECT_EQ(job.input.start, 3723.5);
  EXPECT_EQ(job.input.duration, 5400);
  EXPECT_EQ(job.input.frames, 5'000'000'000);
  EXPECT_EQ(job.output.path, "jobs/../out.mkv");
  EXPECT_EQ(job.output.format, "matroska");
  EXPECT_EQ(job.output.codec, "ffv1");
  EXPECT_EQ(job.output.pixel_format, "yuv444p");
  EXPECT_TRUE(job.output.overwrite);
  EXPECT_THAT(job.output.options,
              ElementsAre(::testing::FieldsAre("x264-params", "Keyint=1:a=b", "jobs/job.ini:14")));
  EXPECT_EQ(job.pipeline.backend, BackendChoice::cuda);
  EXPECT_EQ(job.pipeline.device, 1);
  EXPECT_EQ(job.pipeline.threads, 3);
  EXPECT_TRUE(job.pipeline.watch);
  EXPECT_FALSE(job.pipeline.preview);
  EXPECT_THAT(job.pipeline.devices, ElementsAre(1));
}

TEST(Check, ABatchsKeysAreTyped) {
  const JobSettings job = load("[pipeline]\ndevices = 0, 2 2\njobs = 3\nmemory = 4096\nshard = 2/8");
  EXPECT_THAT(job.pipeline.devices, ElementsAre(0, 2, 2));
  EXPECT_EQ(job.pipeline.jobs, 3);
  EXPECT_EQ(job.pipeline.memory, 4ULL << 30);
  EXPECT_THAT(job.pipeline.shard, ::testing::Optional(::testing::FieldsAre(2, 8)));
  for (const std::string shard : {"0/8", "9/8", "2", "1/2/3"})
    EXPECT_THAT(refusal("[pipeline]\nshard = " + shard), HasSubstr("K/N"));
}

TEST(Check, OnlyFilesAreRelativeToTheIni) {
  for (const std::string path : {"-", "null", "rtsp://127.0.0.1:8554/a?b=c#d"}) {
    EXPECT_EQ(load("[output]\npath = " + path).output.path, path);
  }
  EXPECT_EQ(load("[output]\npath = ./null").output.path, "jobs/./null");
  EXPECT_EQ(load("[filter.kernel]\nfile = a.cu").filters.at(0).text("file"), "jobs/a.cu");
  EXPECT_THAT(refusal("[filter.kernel]\nfile = null"), HasSubstr("there is no file \"jobs/null.cu\""));
  ASSERT_EQ(setenv("HOME", "/home/someone", 1), 0);
  EXPECT_EQ(load("[input]\npath = ~/a.mp4").input.path, "/home/someone/a.mp4");
}

TEST(Check, AWrongNameGivesThePlaceTheChoicesAndTheNearest) {
  EXPECT_EQ(
      refusal("[filter.blur]\nsigam = 2"),
      R"(jobs/job.ini:2: "filter.blur" has no key "sigam". The keys are: sigma, enabled, type. Did you mean "sigma"?)");
  const std::vector<std::array<std::string, 3>> cases{
      {"\n[ouput]", "input, filter.NAME, output, output.NAME, pipeline", "output"},
      {"\n[blur]", "filter.NAME", "filter.blur"},
      {"\n[filter blur]", "filter.NAME", "filter.blur"},
      {"\n[filter.blurr]", "blur, invert, kernel, label", "blur"},
      {"[filter.x]\ntype = invret", "blur, invert, kernel, label", "invert"},
      {"[filter.label]\ncorner = botom", "top, bottom", "bottom"},
      {"[filter.kernel]\nfiel = a.cu", "file, code", "file"},
      {"[input]\nframe = 1", "path, format, stream", "frames"},
      {"[output]\npaht = a.mp4", "path, format, codec", "path"},
      {"[pipeline]\nbackend = cdua", "auto, cuda, cpu", "cuda"},
      {"[pipeline]\nbackend = GPU", "auto, cuda, cpu", "cuda"},
      {"[pipeline]\nthread = 1", "backend, device", "threads"},
  };
  for (const auto& [ini, allowed, nearest] : cases) {
    EXPECT_THAT(refusal(ini), AllOf(StartsWith("jobs/job.ini:2: "), HasSubstr(allowed),
                                    HasSubstr("Did you mean \"" + nearest + "\"?")));
  }
  EXPECT_THAT(refusal("[filter.soften]"), HasSubstr("needs a \"type\" key"));
  EXPECT_THAT(refusal("[filter.]\ntype = blur"), HasSubstr("filter.NAME"));
}

TEST(Check, SuggestsOnlyNamesThatAreClose) {
  const std::vector<std::string> names{"grayscale", "equalize", "blur"};
  EXPECT_EQ(did_you_mean("greyscale", names), " Did you mean \"grayscale\"?");
  EXPECT_EQ(did_you_mean("gray", names), " Did you mean \"grayscale\"?");
  EXPECT_EQ(did_you_mean("BLRU", names), " Did you mean \"blur\"?");
  EXPECT_EQ(did_you_mean("sharpen", names), "");
  EXPECT_EQ(did_you_mean("", names), "");
}

TEST(Check, NumbersMustBeWholeTextAndInRange) {
  for (const std::string text : {"0.09", "500.1", "nan", "inf", "1e999", "2px", "0x10", "1 5", "+-1", ""}) {
    EXPECT_THAT(refusal("[filter.blur]\nsigma = " + text),
                HasSubstr("sigma must be a number from 0.1 to 500"));
  }
  EXPECT_EQ(load("[filter.blur]\nsigma = .1;low").filters.at(0).number("sigma"), 0.1);
  EXPECT_EQ(load("[filter.blur]\nsigma = 500").filters.at(0).number("sigma"), 500);
  EXPECT_EQ(load("[filter.label]\nsize = -3.0").filters.at(0).number("size"), -3);
  EXPECT_THAT(refusal("[filter.label]\nsize = 2.5"), HasSubstr("a whole number"));
  EXPECT_THAT(refusal("[filter.label]\nbold = maybe"), HasSubstr("yes or no"));
  EXPECT_THAT(refusal("[input]\nframes = 0"), HasSubstr("from 1 to"));
}

TEST(Check, SeparatorsInNumbersAreNamedNotGuessed) {
  EXPECT_THAT(refusal("[filter.blur]\nsigma = 1,5"), AllOf(HasSubstr("\"1,5\""), HasSubstr("no comma")));
  EXPECT_THAT(refusal("[input]\nstart = 0:01,5"), HasSubstr("no comma"));
  EXPECT_THAT(refusal("[input]\nframes = 1.000"), HasSubstr("no separator"));
}

TEST(Check, RefusesWhatIsNoTime) {
  for (const std::string text :
       {"-1", "1:60", "1:60:00", "1:2:3:4", "1.5:00", ":30", "1:", "5s", "", "99999999999"}) {
    EXPECT_THAT(refusal("[input]\nstart = " + text), HasSubstr("[hh:]mm:ss"));
  }
  EXPECT_THAT(refusal("[input]\nduration = 0:00"), HasSubstr("more than 0"));
}

TEST(Check, DeclaredParametersAreCheckedLikeAnyOther) {
  const FilterSpec filter = load("[filter.kernel]\namount = 3\nmask = m.png\ncode = return p;").filters.at(0);
  EXPECT_EQ(filter.number("amount"), 3);
  EXPECT_EQ(filter.text("mask"), "jobs/m.png");
  EXPECT_EQ(filter.text("declared_at"), "jobs/job.ini:4");
  EXPECT_EQ(load("\n[filter.kernel]\nfile = a.cu").filters.at(0).text("declared_at"), "jobs/job.ini:2");
  EXPECT_EQ(load("", {"kernel file=a.cu"}).filters.at(0).text("declared_at"), "-f:0");
  EXPECT_EQ(load("", {"kernel file=a.cu"}).filters.at(0).number("amount"), 1);
  EXPECT_THAT(refusal("", {"kernel file=a.cu amount=5"}), HasSubstr("from 0 to 4"));
  EXPECT_THAT(refusal("", {"kernel file=a.cu amonut=1"}), HasSubstr("Did you mean \"amount\"?"));
  EXPECT_EQ(refusal("", {"kernel amount=1"}), "needs code or a file");
}

TEST(Check, AChainHoldsUpTo256Filters) {
  std::string ini;
  for (int i = 0; i < 256; ++i) ini += fmt::format("[filter.f{}]\ntype = invert\n", i);
  EXPECT_EQ(load(ini).filters.size(), 256U);
  EXPECT_THAT(refusal(ini + "[filter.blur]"), StartsWith("jobs/job.ini:513: a chain may hold at most 256"));
  EXPECT_THAT(refusal(ini, {"blur"}), StartsWith("-f: a chain may hold at most 256"));
}

}  // namespace
}  // namespace framefuse::config
