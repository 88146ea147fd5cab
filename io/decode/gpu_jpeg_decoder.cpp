#include "io/decode/gpu_jpeg_decoder.hpp"

#include <algorithm>

#include "framefuse/error.hpp"
#include "io/decode/demuxer.hpp"
#include "io/jpeg.hpp"
#include "io/slot_frame.hpp"

namespace framefuse::io {
namespace {

constexpr std::string_view action = "Cannot read a JPEG picture's header";

int number_at(std::span<const std::uint8_t> bytes, std::size_t at) {
  return at + 1 < bytes.size() ? bytes[at] << 8 | bytes[at + 1] : 0;
}

/// How many restart markers a whole scan has.
int restarts_in(const std::vector<JpegSegment>& header, const JpegSegment& layout, int width, int height) {
  const auto restart = std::ranges::find(header, JpegSegment::restart_interval, &JpegSegment::marker);
  const int interval = restart != header.end() ? number_at(restart->bytes, 4) : 0;
  if (interval == 0) return 0;
  constexpr std::size_t luma_at = 10;
  const int blocks = number_at(layout.bytes, luma_at);  // Across and down, in its lowest two digits.
  const auto units = [](int size, int count) { return (size - 1) / (8 * std::max(count, 1)) + 1; };
  return (units(width, blocks >> 4 & 15) * units(height, blocks & 15) - 1) / interval;
}

/// Whether the first scan has all its restarts and runs to the file's end marker, which cameras may pad.
/// nvJPEG does not tell of missing data, and would pass over a second field.
bool is_one_whole_scan(std::span<const std::uint8_t> scan, int restarts) {
  const std::string_view bytes(reinterpret_cast<const char*>(scan.data()), scan.size());
  for (std::size_t at = 0; (at = bytes.find('\xFF', at)) < bytes.size() - 1; ++at) {
    const int marker = scan[at + 1];
    if (marker >> 3 == 0xD0 >> 3) {
      --restarts;
    } else if (marker != 0 && marker != 0xFF) {
      return marker == 0xD9 && restarts <= 0;
    }
  }
  return false;
}

/// libavcodec knows these encoders by their comments, and turns their pictures upside down.
bool names_odd_encoder(const JpegSegment& segment) {
  const std::string_view text(reinterpret_cast<const char*>(segment.bytes.data()), segment.bytes.size());
  return segment.marker() == JpegSegment::comment &&
         (text.find("Metasoft MJPEG") != std::string_view::npos ||
          text.find("Intel(R) JPEG Library, version 1") != std::string_view::npos);
}

/// The segment, as libavcodec writes it.
std::vector<std::uint8_t> standard_huffman_tables() {
  const EncoderPtr encoder = make_jpeg_encoder(1, 1);
  const std::vector<std::uint8_t> file = encode_blank_jpeg(*encoder, *make_frame());
  const std::vector<JpegSegment> header = jpeg_header(file);
  const auto tables = std::ranges::find(header, JpegSegment::huffman_tables, &JpegSegment::marker);
  if (tables == header.end()) throw Error("libavcodec has written a JPEG file without Huffman tables.");
  return {tables->bytes.begin(), tables->bytes.end()};
}

}  // namespace

GpuJpegDecoder::GpuJpegDecoder(const AVStream& stream, std::shared_ptr<Gpu> gpu)
    : gpu_(std::move(gpu)),
      stream_height_(stream.codecpar->height),
      header_reader_(make_codec(avcodec_find_decoder(AV_CODEC_ID_MJPEG))) {
  check(avcodec_parameters_to_context(header_reader_.get(), stream.codecpar), action);
  header_reader_->width = header_reader_->height = 0;  // It would take a smaller picture for a field.
  header_reader_->pkt_timebase = stream.time_base;
  check(avcodec_open2(header_reader_.get(), nullptr, nullptr), action);
}

/// libavcodec reads the colour, the orientation and the profile, from a copy that claims to be one block.
FramePtr GpuJpegDecoder::describe(const AVPacket& packet, std::size_t size_at, std::size_t header_bytes) {
  constexpr std::size_t most_bytes_of_a_block = 4096;
  constexpr std::array<std::uint8_t, 4> one_block{0, 8, 0, 8};
  const PacketPtr small = make_packet();
  check(av_new_packet(small.get(), static_cast<int>(std::min<std::size_t>(
                                       packet.size, header_bytes + most_bytes_of_a_block))),
        action);
  check(av_packet_copy_props(small.get(), &packet), action);
  std::copy_n(packet.data, small->size, small->data);
  std::ranges::copy(one_block, small->data + size_at);
  FramePtr frame = make_frame();
  const bool read = avcodec_send_packet(header_reader_.get(), small.get()) >= 0 &&
                    avcodec_receive_frame(header_reader_.get(), frame.get()) >= 0;
  take_complaints();
  return read ? std::move(frame) : nullptr;
}

FramePtr GpuJpegDecoder::decode(const AVPacket& packet) {
  const std::span<const std::uint8_t> file(packet.data, packet.size);
  const std::vector<JpegSegment> header = jpeg_header(file);
  const auto layout = std::ranges::find(header, JpegSegment::baseline_frame, &JpegSegment::marker);
  constexpr std::size_t size_at = 5;
  if (layout == header.end()) return nullptr;
  const int height = number_at(layout->bytes, size_at);
  const int width = number_at(layout->bytes, size_at + 2);
  const auto header_bytes =
      static_cast<std::size_t>(std::to_address(header.back().bytes.end()) - file.data());
  if (width == 0 || height == 0 || height < stream_height_ || header_bytes == file.size() ||
      !is_one_whole_scan(file.subspan(header_bytes), restarts_in(header, *layout, width, height)))
    return nullptr;
  const bool swaps_chroma = header_reader_->codec_tag == MKTAG('M', 'T', 'S', 'J');
  if (swaps_chroma || std::ranges::any_of(header, names_odd_encoder)) return nullptr;
  check_picture_size(width, height);

  const FramePtr model = describe(packet, layout->bytes.data() - file.data() + size_at, header_bytes);
  if (!model) return nullptr;
  const auto format = static_cast<AVPixelFormat>(model->format);
  if (!is_one_of(av_get_pix_fmt_name(format), "yuvj420p,yuvj422p,yuvj444p,yuv420p,yuv422p,yuv444p,gray"))
    return nullptr;
  model->width = width;
  model->height = height;
  FramePtr picture = slot_frame_like(*model, format, *gpu_);
  // Cameras leave the standard tables out, and nvJPEG does not assume them.
  std::vector<std::uint8_t> completed;
  if (std::ranges::count(header, JpegSegment::huffman_tables, &JpegSegment::marker) == 0) {
    static const std::vector<std::uint8_t> tables = standard_huffman_tables();
    completed.assign(file.begin(), file.end());
    completed.insert(completed.begin() + (header.back().bytes.data() - file.data()), tables.begin(),
                     tables.end());
  }
  return gpu_->decode_jpeg(completed.empty() ? file : completed, image_of(*picture)) ? std::move(picture)
                                                                                     : nullptr;
}

}  // namespace framefuse::io
