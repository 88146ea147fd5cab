#include "kernels/user/user_kernel.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "framefuse/error.hpp"
#include "tests/support/backends.hpp"
#ifdef FRAMEFUSE_WITH_CUDA
#include "kernels/cuda/nvrtc.hpp"
#endif

namespace framefuse::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

const std::string identity = "Pixel apply(Pixel p, Context c) { return p; }\n";

UserKernel parsed(const std::string& text) { return parse_kernel(text, {"k.cu", 1}); }

TEST(KernelParser, ReadsDeclarationsAsPeopleTypeThem) {
  const UserKernel kernel = parsed(
      "\xEF\xBB\xBF// caf\xC3\xA9\r\nPARAM( edgeGain , .5f, -1e1, +2, \"How much, (roughly).\" );\r\n"
      "/* PARAM(no, 0, 0, 0) */ IMAGE(logo)\r\n" +
      identity);
  ASSERT_EQ(kernel.parameters.size(), 2);
  EXPECT_EQ(kernel.parameters[0].name, "edgegain");
  EXPECT_EQ(std::get<double>(kernel.parameters[0].initial), 0.5);
  EXPECT_EQ(kernel.parameters[0].minimum, -10);
  EXPECT_EQ(kernel.parameters[0].maximum, 2);
  EXPECT_EQ(kernel.parameters[0].help, "How much, (roughly).");
  EXPECT_EQ(kernel.images, std::vector<std::string>{"logo"});
  EXPECT_EQ(kernel.apply_line, 4);
}

TEST(KernelParser, FindsWhatAKernelReads) {
  const auto body = [](const std::string& code) {
    return parsed("IMAGE(logo) Pixel apply(Pixel p, Context c) {" + code + "}");
  };
  EXPECT_FALSE(body("float at = 1; /* c.at(1, 1) */ return c.logo.sample(c.u, c.v);").reads_neighbours);
  EXPECT_TRUE(body("return c\n  . at(1, 1);").reads_neighbours);
  EXPECT_TRUE(body("return (&c)->sample(0, 0);").reads_neighbours);
  EXPECT_TRUE(body("return c.previous();").reads_previous);
}

TEST(KernelParser, NamesTheLineAndTheCause) {
  std::string too_many;
  for (int index = 0; index < 33; ++index) too_many += "PARAM(p" + std::to_string(index) + ", 0, 0, 1)";
  for (const auto& [line, cause] : std::vector<std::pair<std::string, std::string>>{
           {"PARAM(gain, 3, 0, 1)", "default 3 is not from 0 to 1"},
           {"PARAM(gain, 0,5, 0, 1)", "write PARAM("},
           {"PARAM(gain, half, 0, 1)", "not a plain number"},
           {"PARAM(gain, nan, 0, 1)", "not a plain number"},
           {"PARAM(time, 0, 0, 1)", "is taken"},
           {"PARAM(a, 0, 0, 1) PARAM(A, 0, 0, 1)", "is taken"},
           {"PARAM(a;b, 0, 0, 1)", "not a name"},
           {"#include <cmath>", "cannot use #include"},
           {"}", "closes nothing"},
           {"void f() {", "never closed"},
           {"/* open", "never closed"},
           {"float x = 1 \xE2\x88\x92 2;", "only ASCII"},
           {too_many, "32 parameters"},
       }) {
    const std::string text = identity + line;
    EXPECT_THAT([&] { parsed(text); },
                ThrowsMessage<ConfigError>(AllOf(HasSubstr("k.cu:2: "), HasSubstr(cause))))
        << line;
  }
  EXPECT_THAT([] { parsed(""); }, ThrowsMessage<ConfigError>(HasSubstr("must define")));
  EXPECT_THAT([] { parsed(std::string("\xFF\xFEP\0", 4)); }, ThrowsMessage<ConfigError>(HasSubstr("UTF-8")));
  EXPECT_THAT([] { parsed(std::string(max_kernel_bytes + 1, ' ')); },
              ThrowsMessage<ConfigError>(HasSubstr("256 KiB")));
}

class KernelErrors : public testing::TestWithParam<std::string> {};

/// NVRTC needs no GPU, so both compilers are asked everywhere.
TEST_P(KernelErrors, ShowTheUsersFileLineAndText) {
#ifndef FRAMEFUSE_WITH_CUDA
  if (GetParam() == "cuda") GTEST_SKIP() << "this build has no CUDA";
#endif
  const ScratchFolder folder;
  const ImageType type = type_of(8, 8, "rgba");
  for (const std::string line : {
           "Pixel apply(Pixel p, Context c) { return p * gian; }",
           "Pixel apply(Pixel p, Context c) { return p + float2(1, 2); }",
           "Pixel apply(Pixel p, Context c) { return sin(1, 2, 3); }",
           "Pixel apply(Pixel p, Context c) { p.r = 1; }",
           "Pixel apply(Pixel p, Context c) { return p }",
           "Pixel apply(Pixel p, Context c) { p.rgb() = float3(0); return p; }",
           "Pixel apply(Pixel p) { return p; }",
           "void apply(Pixel p, Context c) {}",
           "PARAM(float, 0, 0, 1) Pixel apply(Pixel p, Context c) { return p; }",
       }) {
    const std::string file = folder.write("a\"b\\%s.cu", "// first\n/* second */\n" + line + "\n");
    const Plan plan =
        make_plan(filters_of({"kernel code=return p;", "kernel file='" + file + "'"}), {type, type});
    const auto compile = [&] {
#ifdef FRAMEFUSE_WITH_CUDA
      if (GetParam() == "cuda") return static_cast<void>(compile_pass(write_pass(plan.passes.at(0)), 90));
#endif
      backend_named(GetParam())->compile(plan).reset();
    };
    EXPECT_THAT(compile, ThrowsMessage<ConfigError>(
                             AllOf(testing::StartsWith(file + ":3: "), HasSubstr("\n    " + line),
                                   Not(HasSubstr("framefuse::")), Not(HasSubstr("generated")))));
  }
}

FRAMEFUSE_RUN_ON(KernelErrors, main_backend_names());

class Kernels : public OnBackend {
 protected:
  const TestImage input_ = TestImage(type_of(131, 37, "rgba64"), Rows::aligned).fill_noise(1);

  /// The input, from 0 to 1, with its edges repeated.
  [[nodiscard]] double at(int channel, int x, int y) const {
    return input_.at(channel, std::clamp(x, 0, 130), std::clamp(y, 0, 36)) / 65535;
  }

  [[nodiscard]] double bilinear(int channel, double u, double v) const {
    const double x = u * 131 - 0.5;
    const double y = v * 37 - 0.5;
    const auto row = [&](int line) {
      return std::lerp(at(channel, std::floor(x), line), at(channel, std::floor(x) + 1, line),
                       x - std::floor(x));
    };
    return std::lerp(row(std::floor(y)), row(std::floor(y) + 1), y - std::floor(y));
  }

  void expect(const Flags& flags, const std::function<double(int, int, int)>& value,
              double tolerance = 1) const {
    const TestImage wanted =
        TestImage(input_.type()).fill([&](int c, int x, int y) { return 65535 * value(c, x, y); });
    EXPECT_LE(difference(filtered(flags, input_), wanted), tolerance) << flags.back();
  }
};

TEST_P(Kernels, SeeTheirPixelAndItsPlace) {
  expect({"kernel code=return {p.b, p.g, p.r, p.a};"},
         [&](int c, int x, int y) { return at(c == 3 ? 3 : 2 - c, x, y); });
  expect({"kernel code=return {c.x * 1.0 / c.width, c.y * 1.0 / c.height, c.u, c.v}  // no semicolon"},
         [](int c, int x, int y) {
           return std::array{x / 131.0, y / 37.0, (x + 0.5) / 131, (y + 0.5) / 37}[c];
         });
}

TEST_P(Kernels, ReadNeighboursAfterTheFiltersBefore) {
  expect({"invert", "kernel code=return mix(c.at(-3, 2), c.at(20, -1), 0.25);"}, [&](int c, int x, int y) {
    const double value = std::lerp(at(c, x - 3, y + 2), at(c, x + 20, y - 1), 0.25);
    return c == 3 ? value : 1 - value;
  });
  expect(
      {"kernel code=return c.sample(c.u * 1.3 - 0.1, 1.05 - c.v * 1.1);"},
      [&](int c, int x, int y) {
        return bilinear(c, (x + 0.5) / 131 * 1.3 - 0.1, 1.05 - (y + 0.5) / 37 * 1.1);
      },
      3);
}

TEST_P(Kernels, CannotReadOutOfBounds) {
  expect({"kernel code=float nan = sqrt(-1 - p.r), inf = 1 / (p.r * c.time); return {c.at(2147483647, "
          "-2147483647 - 1).r, "
          "c.sample(nan, nan).g, c.sample(inf, -inf).b, c.previous(-99999, 99999).a};"},
         [&](int c, int, int) {
           return at(c, std::array{130, 0, 130, 0}[c], c == 3 ? 36 : 0);
         });
}

TEST_P(Kernels, StoreNanAsZeroAndInfinityAsAnEnd) {
  for (const char* format : {"rgba", "rgbaf32"}) {
    const TestImage wanted = TestImage(type_of(131, 37, format));
    const TestImage result =
        filtered({"kernel code=return {sqrt(-1 - p.r), 1 / c.time, -1 / c.time, 7};"}, input_, wanted.type());
    result.for_each(
        [&](int c, int x, int y) { ASSERT_EQ(result.at(c, x, y), c % 2 * wanted.largest()) << format; });
  }
}

TEST_P(Kernels, HaveTheUsualMathematics) {
  expect(
      {"kernel code=return {sin(p.r * 200) * 0.5 + 0.5, pow(p.g, 2.2), pow(p.b - 1, 2), fract(p.a * 0.5 - "
       "3)};"},
      [&](int c, int x, int y) {
        const double v = at(c, x, y);
        return std::array{std::sin(v * 200) / 2 + 0.5, std::pow(v, 2.2), (v - 1) * (v - 1), v / 2}[c];
      },
      2);
  expect(
      {"kernel code=float3 v = p.rgb(); v *= 2; return {smoothstep(0.2, 0.8, p.r), length(v) / 4, luma(p), "
       "clamp(atan2(p.a, 1), 0.1, 0.7) + min(c.x, 3) % 2 * 0.25};"},
      [&](int c, int x, int y) {
        const double t = std::clamp((at(0, x, y) - 0.2) / 0.6, 0.0, 1.0);
        return std::array{t * t * (3 - 2 * t), std::hypot(at(0, x, y), at(1, x, y), at(2, x, y)) / 2,
                          0.2126 * at(0, x, y) + 0.7152 * at(1, x, y) + 0.0722 * at(2, x, y),
                          std::clamp(std::atan(at(3, x, y)), 0.1, 0.7) + std::min(x, 3) % 2 * 0.25}[c];
      });
}

TEST_P(Kernels, MayUseCudasOwnSpellings) {
  expect(
      {"kernel code=const uint8_t two = 2; return {__expf(-p.r), __saturatef(p.g * two), cross(float3(1, 0, "
       "0), p.rgb()).z, 1 / M_PI};"},
      [&](int c, int x, int y) {
        return std::array{std::exp(-at(0, x, y)), std::min(1.0, 2 * at(1, x, y)), at(1, x, y), 1 / M_PI}[c];
      });
}

TEST_P(Kernels, TakeAnIntegerDivisorOfZeroAsOne) {
  expect({"kernel code=int n = c.frame, k = 9; k /= n; k %= n + 5; const int seven = 7; Pixel q = p / (n + "
          "2); q /= seven - 5;"
          "return {c.x % n + 3 * seven / n * 0.01, k * 0.1, 1 - 12 / seven / (n + 1) * 0.5, q.a};"},
         [&](int c, int x, int y) {
           return std::array{0.21, 0.4, 0.5, at(3, x, y) / 4}[c];
         });
}

TEST_P(Kernels, RandomIsUniformAndRepeatable) {
  const Flags flags{"kernel code=return {c.random(), c.random(1), random(c.x, c.y), 1};"};
  Runner run = runner(flags, input_.type());
  const TestImage first = run(input_);
  const TestImage second = run(input_);
  EXPECT_EQ(difference(first, Runner(main_backend_names().back(), filters_of(flags),
                                     {input_.type(), input_.type()})(input_)),
            0);
  std::array<int, 4> quarters{};
  int repeats = 0;
  for (int i = 0; i < 131 * 37; ++i) {
    const int x = i % 131;
    const int y = i / 131;
    ++quarters.at(static_cast<int>(first.at(0, x, y)) / 16384);
    repeats += first.at(0, x, y) == first.at(1, x, y) || first.at(0, x, y) == second.at(0, x, y);
    ASSERT_EQ(first.at(2, x, y), second.at(2, x, y));
  }
  for (const int count : quarters) EXPECT_NEAR(count, 131 * 37 / 4.0, 120);
  EXPECT_LE(repeats, 3);
}

TEST_P(Kernels, SeeTheirOwnLastOutputAndTheTime) {
  const TestImage gray = TestImage(type_of(40, 6, "rgb24")).fill([](int, int, int) { return 51; });
  Runner run = runner({"kernel code=return {c.previous().r + 0.2, c.frame * 0.2, c.time * 0.8};", "invert"},
                      gray.type());
  for (int frame = 0; frame < 4; ++frame) {
    const TestImage wanted =
        TestImage(gray.type()).fill([&](int c, int, int) { return 255 - 51 * (frame + (c == 0 ? 2 : 0)); });
    EXPECT_EQ(difference(run(gray), wanted), 0) << frame;
  }
}

TEST_P(Kernels, TakeParametersAndImagesAndKeepTheirNamesApart) {
  const ScratchFolder folder;
  const auto file = [&](const std::string& name, const std::string& half) {
    return "kernel file=" +
           folder.write(name,
                        "#define HALF " + half +
                            "\n#define p0 oops\nPARAM(Gain, 1, 0, 2)\nIMAGE(logo)\n"
                            "const float scale = HALF;\n__device__ float luma(Pixel p) { return p.g; }\n"
                            "Pixel apply(const Pixel& p, const Context& c) {\n"
                            "  return {p.r * scale * c.Gain, luma(c.logo.sample(0.5, 9)), c.logo.at(c.x, "
                            "-1).r, 1.0 / c.logo.width};\n}");
  };
  std::vector<FilterSpec> filters = filters_of({file("a.cu", "0.5") + " gain=0.5", file("b.cu", "0.25")});
  const auto logo = footage_of({TestImage(type_of(2, 1, "rgbf32")).fill([](int c, int x, int) {
    return std::array{0.1, 0.9, 0.2, 0.4, 0.0, 0.0}[2 * c + x];
  })});
  for (FilterSpec& filter : filters) filter.images["logo"] = logo;
  const TestImage wanted = TestImage(input_.type()).fill([&](int c, int x, int y) {
    return 65535 * std::array{at(0, x, y) / 16, 0.3, x == 0 ? 0.1 : 0.9, 0.5}[c];
  });
  EXPECT_LE(difference(Runner(GetParam(), filters, {input_.type(), input_.type()})(input_), wanted), 1);
}

TEST_P(Kernels, GiveTheSameColourInEveryKindOfFormat) {
  const TestImage orange = TestImage(type_of(18, 6, "rgb24")).fill([](int c, int, int) {
    return std::array{220, 120, 40}[c];
  });
  const TestImage blue =
      TestImage(orange.type()).fill([&](int c, int, int) { return orange.at(2 - c, 0, 0); });
  for (const char* format : {"yuv420p", "p010", "uyvy422", "yuva444p16", "gbrp10", "bgra", "bgrf32"}) {
    const TestImage source = filtered({}, orange, type_of(18, 6, format));
    EXPECT_LE(difference(
                  filtered({}, filtered({"kernel code=return {p.b, p.g, p.r, p.a};"}, source), orange.type()),
                  blue),
              2)
        << format;
  }
}

TEST_P(Kernels, CountRowsOfTheWholePictureInEachField) {
  TestImage fields = input_;
  fields.interlaced = true;
  const TestImage wanted = TestImage(input_.type()).fill([&](int c, int x, int y) {
    return 65535 * std::array{y / 37.0, at(1, x, y + 2 < 37 ? y + 2 : y), at(2, x, y), 1.0}[c];
  });
  EXPECT_LE(
      difference(filtered({"kernel code=return {c.y * 1.0 / c.height, c.at(0, 1).g, c.sample(c.u, c.v).b};"},
                          fields),
                 wanted),
      2);
}

FRAMEFUSE_RUN_ON(Kernels, main_backend_names());

}  // namespace
}  // namespace framefuse::test
