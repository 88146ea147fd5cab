// Reading a Source with a Highway vector; portable/scalar_lane.hpp states the contracts. Included once for
// each instruction set, inside its namespace.

template <class Sample>
HWY_INLINE float sample_at(const char* bytes) {
  Sample sample;
  std::memcpy(&sample, bytes, sizeof sample);
  return static_cast<float>(sample);
}

/// The samples at byte `offsets` from `start`, one by one: a vector gather would read past the last byte.
HWY_INLINE Lane samples_at(const Source& source, const char* start, const std::ptrdiff_t (&offsets)[lanes]) {
  HWY_ALIGN float values[lanes];
  if (source.bytes == 1) {
    for (int i = 0; i < lanes; ++i) values[i] = sample_at<std::uint8_t>(start + offsets[i]);
  } else if (source.bytes == 2) {
    for (int i = 0; i < lanes; ++i) values[i] = sample_at<std::uint16_t>(start + offsets[i]);
  } else {
    for (int i = 0; i < lanes; ++i) values[i] = sample_at<float>(start + offsets[i]);
  }
  return load_lane(values);
}

template <int Group>
HWY_INLINE Lane load_run(int bytes, const char* first) {
  return bytes == 1   ? loops::load_samples<std::uint8_t, Group>(first)
         : bytes == 4 ? loops::load_samples<float, Group>(first)
                      : loops::load_samples<std::uint16_t, Group>(first);
}

/// Interleaved or subsampled samples, and those at an edge. Out of line, as it would crowd every read.
static HWY_NOINLINE void read_awkward(const Source& source, const char* row, int column, int dx, float* out) {
  const int first = (column >> source.shift_x) + dx;
  const int width = source.samples->view.width;
  const int group = source.step / source.bytes;
  if (first >= 0 && first + lanes < width && column % 2 * source.shift_x == 0) {
    const char* start = row + static_cast<std::ptrdiff_t>(first) * source.step;
    const Lane run = group == 1   ? load_run<1>(source.bytes, start)
                     : group == 2 ? load_run<2>(source.bytes, start)
                     : group == 3 ? load_run<3>(source.bytes, start)
                                  : load_run<4>(source.bytes, start);
    if (source.shift_x == 0) return store_lane(run, out);
    return hn::StoreInterleaved2(run.v, run.v, Floats(), out);
  }
  std::ptrdiff_t offsets[lanes];
  for (int i = 0; i < lanes; ++i)
    offsets[i] = std::clamp(((column + i) >> source.shift_x) + dx, 0, width - 1) * source.step;
  store_lane(samples_at(source, row, offsets), out);
}

HWY_INLINE Lane read(const Source& source, const Site& site, int dx = 0, int dy = 0) {
  const Source::Samples& samples = *source.samples;
  if (source.bytes == 0) return samples.offset;
  const View& view = samples.view;
  const char* row =
      view.data + std::clamp((site.row >> source.shift_y) + dy, 0, view.height - 1) * view.row_stride;
  const int first = site.column + dx;
  Lane run;
  if (HWY_LIKELY(source.step == source.bytes && source.shift_x == 0 && first >= 0 &&
                 first + lanes <= view.width)) {
    run = load_run<1>(source.bytes, row + static_cast<std::ptrdiff_t>(first) * source.step);
  } else {
    HWY_ALIGN float values[2 * lanes];
    read_awkward(source, row, site.column, dx, values);
    run = load_lane(values);
  }
  return mul_add(run, samples.scale, samples.offset);
}

HWY_INLINE bool read_four_bytes(const Source& first, const Site& site, int dx, int dy, Lane (&values)[4]) {
  const View& view = first.samples->view;
  const int column = site.column + dx;
  if (column < 0 || column + lanes > view.width) return false;
  const char* row = view.data + std::clamp(site.row + dy, 0, view.height - 1) * view.row_stride;
  const auto words = hn::LoadU(Integers(), reinterpret_cast<const int*>(row) + column);
  HWY_UNROLL(4) for (int i = 0; i < 4; ++i) {
    const auto bytes = hn::And(hn::ShiftRightSame(words, 8 * i), hn::Set(Integers(), 0xFF));
    values[i] = Lane(hn::ConvertTo(Floats(), bytes)) * first.samples->scale;
  }
  return true;
}

static HWY_NOINLINE void gather_square(const Source& source, const Lane& column, const Lane& row,
                                       Lane (&values)[4]) {
  const Source::Samples& samples = *source.samples;
  const View& view = samples.view;
  HWY_ALIGN int indices[2][2][lanes];
  for (int next = 0; next < 2 && source.bytes != 0; ++next) {
    const auto store_clamped = [&](Lane index, int size, int* to) HWY_ATTR {
      const Lane clamped =
          at_most(at_least(index + static_cast<float>(next), 0.0F), static_cast<float>(size - 1));
      hn::Store(hn::ConvertTo(Integers(), clamped.v), Integers(), to);
    };
    store_clamped(column, view.width, indices[0][next]);
    store_clamped(row, view.height, indices[1][next]);
  }
  for (int corner = 0; corner < 4; ++corner) {
    values[corner] = samples.offset;
    if (source.bytes == 0) continue;
    std::ptrdiff_t offsets[lanes];
    for (int i = 0; i < lanes; ++i)
      offsets[i] = indices[1][corner / 2][i] * view.row_stride + indices[0][corner % 2][i] * source.step;
    values[corner] = mul_add(samples_at(source, view.data, offsets), samples.scale, samples.offset);
  }
}
