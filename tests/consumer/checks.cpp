#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "examples.hpp"

#ifdef WITH_CUDA
#include <cuda_runtime.h>
#endif

namespace {

namespace fs = std::filesystem;

const cv::Size size(131, 67);
const cv::Rect region(5, 3, 77, 41);

double white(int type) { return CV_MAT_DEPTH(type) == CV_8U ? 255 : 1; }

cv::Mat noise(int type) {
  cv::Mat picture(size, type);
  cv::randu(picture, 0, white(type));
  return picture;
}

double difference(const cv::Mat& a, const cv::Mat& b) { return cv::norm(a, b, cv::NORM_INF); }

class Job : public testing::Test {
 protected:
  void SetUp() override { fs::create_directory(folder); }
  void TearDown() override { fs::remove_all(folder); }

  const std::string header = "YUV4MPEG2 W8 H8 F25:1 C420\n";
  const std::string frame = "FRAME\n" + std::string(96, 'a');
  const fs::path folder = testing::TempDir() + "framefuse-consumer-" + std::to_string(getpid());
};

TEST_F(Job, RunsToTheEndAndKeepsStandardOutputClear) {
  std::ofstream(folder / "in.y4m") << header << frame << frame;
  testing::internal::CaptureStdout();
  const framefuse::Report report = soften(folder / "in.y4m", folder / "out.y4m", 1e9);
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
  EXPECT_EQ(report.frames, 2);
  EXPECT_FALSE(report.interrupted);
  EXPECT_GT(fs::file_size(folder / "out.y4m"), 2 * 96U);
}

TEST_F(Job, IsCancelledFromItsProgress) {
  // A pipe that stays open, so that only the stop can end the job.
  ASSERT_EQ(mkfifo((folder / "endless.y4m").c_str(), 0600), 0);
  std::fstream pipe(folder / "endless.y4m");
  pipe << header;
  for (int i = 0; i < 500; ++i) pipe << frame;
  pipe.flush();
  EXPECT_TRUE(soften(folder / "endless.y4m", "null", 0).interrupted);
}

TEST_F(Job, IsSteeredThroughItsRemote) {
  std::ofstream(folder / "in.y4m") << header << frame;
  const std::string ini = "[input]\npath = in.y4m\n[output]\npath = out.y4m\n[filter.blur]\n";
  std::ofstream(folder / "job.ini") << ini;
  run_and_steer(folder / "job.ini");
  EXPECT_EQ((std::ostringstream() << std::ifstream(folder / "job.ini").rdbuf()).str(), ini + "sigma = 8\n");
}

TEST_F(Job, FindsThePresetsBesideTheLibrary) {
  std::ofstream(folder / "in.y4m") << header << frame;
  const std::string input = "input.path=" + (folder / "in.y4m").string();
  EXPECT_EQ(framefuse::run({.file = "enhance", .settings = {input, "output.path=null"}}).frames, 1);
  EXPECT_FALSE(framefuse::example_kernels().empty());
}

TEST_F(Job, ThrowsErrorsThatTheProgramCanCatch) {
  EXPECT_THROW(framefuse::run({.filters = {"blru"}}), framefuse::ConfigError);
  EXPECT_THROW(soften(folder / "missing.mp4", "null", 1e9), framefuse::Error);
}

TEST(Stream, GivesEveryFrameInOrder) {
  std::vector<cv::Mat> pictures(40);
  for (cv::Mat& picture : pictures) picture = noise(CV_8UC3);
  const std::vector<cv::Mat> results = invert_all(pictures, size);
  ASSERT_EQ(results.size(), pictures.size());
  for (std::size_t i = 0; i < results.size(); ++i) EXPECT_EQ(difference(results[i], ~pictures[i]), 0) << i;
}

TEST(OutputType, FollowsTheFilters) {
  EXPECT_EQ(framefuse::output_type({.filters = {"scale width=32"}}, framefuse::image_type(64, 48, "nv12")),
            framefuse::image_type(32, 24, "nv12"));
}

class Matrices : public testing::TestWithParam<std::tuple<int, cv::Rect>> {
 protected:
  const int type = std::get<0>(GetParam());
  const cv::Rect part = std::get<1>(GetParam());
};

TEST_P(Matrices, MatChangesOnlyInItsRegion) {
  cv::Mat picture = noise(type);
  cv::Mat wanted = picture.clone();
  cv::subtract(cv::Scalar::all(white(type)), picture(part), wanted(part));
  cv::Mat view = picture(part);
  invert_in_place(view);
  EXPECT_LE(difference(picture, wanted), 1e-6);
}

#ifdef WITH_CUDA
void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// Debian's OpenCV has the GpuMat type but no CUDA, so the memory comes from the runtime.
struct PitchedMatrix {
  PitchedMatrix(const cv::Mat& contents, cudaStream_t stream) {
    void* data = nullptr;
    std::size_t pitch = 0;
    check(cudaMallocPitch(&data, &pitch, contents.step, contents.rows));
    memory.reset(data);
    matrix = cv::cuda::GpuMat(contents.rows, contents.cols, contents.type(), data, pitch);
    check(cudaMemcpy2DAsync(data, pitch, contents.data, contents.step, contents.step, contents.rows,
                            cudaMemcpyHostToDevice, stream));
  }

  std::unique_ptr<void, decltype(&cudaFree)> memory{nullptr, cudaFree};
  cv::cuda::GpuMat matrix;
};

TEST_P(Matrices, GpuMatChangesOnlyInItsRegionOnTheCallersStream) {
  cudaStream_t stream = nullptr;
  if (const cudaError_t status = cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking)) {
    ASSERT_EQ(std::getenv("FRAMEFUSE_REQUIRE_GPU"), nullptr) << cudaGetErrorString(status);
    GTEST_SKIP() << "no GPU: " << cudaGetErrorString(status);
  }
  const std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)> owner(stream, cudaStreamDestroy);
  const cv::Mat picture = noise(type);
  cv::Mat wanted = noise(type);
  const PitchedMatrix input(picture, stream);
  const PitchedMatrix output(wanted, stream);
  cv::cuda::GpuMat target = output.matrix(part);
  framefuse::Chain swapper = make_swapper(input.matrix(part), target);
  queue_swap(swapper, input.matrix(part), target, stream);

  cv::Mat found(size, type);
  check(cudaMemcpy2DAsync(found.data, found.step, output.matrix.data, output.matrix.step, found.step,
                          found.rows, cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));
  cv::mixChannels(picture(part), wanted(part), {0, 2, 1, 1, 2, 0});
  EXPECT_LE(difference(found, wanted), 1e-6);
}
#else
TEST(GpuMat, NeedsTheToolkit) { GTEST_SKIP() << "no CUDA Toolkit"; }
#endif

INSTANTIATE_TEST_SUITE_P(BytesAndFloats, Matrices,
                         testing::Combine(testing::Values(CV_8UC3, CV_32FC3),
                                          testing::Values(cv::Rect({}, size), region)));

TEST(GpuMat, OverHostMemoryIsAnErrorAndNotAFault) {
  const cv::Mat picture = noise(CV_8UC3);
  const cv::cuda::GpuMat mistaken(picture.rows, picture.cols, picture.type(), picture.data, picture.step);
  EXPECT_THROW(make_swapper(mistaken, mistaken), framefuse::Error);
}

}  // namespace
