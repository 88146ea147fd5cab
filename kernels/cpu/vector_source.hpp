// Reading a Source with a Highway vector; portable/scalar_lane.hpp states the contracts. Included once for
// each instruction set, inside its namespace.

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
  return bytes == 1   ? load_samples<std::uint8_t, Group>(first)
         : bytes == 4 ? load_samples<float, Group>(first)
                      : load_samples<std::uint16_t, Group>(first);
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

/// Of a vector's first lane, on the sweep's grid.
struct Place {
  int column;
  int row;
};

HWY_INLINE Lane read(const Source& source, Place site, int dx, int dy) {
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

HWY_INLINE bool read_four_bytes(const Source& first, Place site, int dx, int dy, Lane (&values)[4]) {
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

static HWY_NOINLINE void gather_one_by_one(const Source& source, const Lane& column, const Lane& row,
                                           Lane (&values)[4]) {
  const View& view = source.samples->view;
  HWY_ALIGN int indices[2][2][lanes];
  for (int next = 0; next < 2; ++next) {
    const auto store_clamped = [&](Lane index, int size, int* to) HWY_ATTR {
      const Lane clamped =
          at_most(at_least(index + static_cast<float>(next), 0.0F), static_cast<float>(size - 1));
      hn::Store(as_integers(clamped), Integers(), to);
    };
    store_clamped(column, view.width, indices[0][next]);
    store_clamped(row, view.height, indices[1][next]);
  }
  for (int corner = 0; corner < 4; ++corner) {
    std::ptrdiff_t offsets[lanes];
    for (int i = 0; i < lanes; ++i)
      offsets[i] = indices[1][corner / 2][i] * view.row_stride + indices[0][corner % 2][i] * source.step;
    values[corner] = samples_at(source, view.data, offsets);
  }
}

#if FRAMEFUSE_AVX512
/// Lanes along a line lie in a small patch of a plane: this loads its rows and picks from them, where the
/// first and the last lane span the patch and it is inside the picture.
HWY_INLINE bool pick_square(const Source& source, Lane column, Lane row, Lane (&values)[4]) {
  const View& view = source.samples->view;
  const __m512i columns = as_integers(column).raw;
  const __m512i rows = as_integers(row).raw;
  const auto ends = [](__m512i all) HWY_ATTR {
    const int first = _mm512_cvtsi512_si32(all);
    const int last = _mm512_cvtsi512_si32(_mm512_alignr_epi32(all, all, lanes - 1));
    return std::pair(std::min(first, last), std::max(first, last));
  };
  const int left = std::min(ends(columns).first, view.width - 2 * lanes);
  const int top = ends(rows).first;
  const int bottom = ends(rows).second;
  if (source.step != source.bytes || (left | top) < 0 || bottom >= view.height - 1 || bottom - top > lanes)
    return false;
  const __m512i across = _mm512_sub_epi32(columns, _mm512_set1_epi32(left));
  __m512i down = _mm512_sub_epi32(rows, _mm512_set1_epi32(top));
  if ((_mm512_cmpgt_epu32_mask(across, _mm512_set1_epi32(2 * lanes - 2)) |
       _mm512_cmpgt_epu32_mask(down, _mm512_set1_epi32(bottom - top))) != 0) {
    return false;
  }
  const __m512i one = _mm512_set1_epi32(1);
  const __m512i next = _mm512_add_epi32(across, one);
  const char* line = view.data + top * view.row_stride + static_cast<std::ptrdiff_t>(left) * source.step;
  prefetch(line, (bottom - top + 6) * view.row_stride + lanes * source.step);  // Most maps go on downwards.
  // A line has the upper samples of some lanes, and the lower ones of those that the line before served.
  const auto for_each_line = [&](const auto& take) HWY_ATTR {
    __mmask16 lower = 0;
    for (int y = top; y <= bottom + 1; ++y, line += view.row_stride, down = _mm512_sub_epi32(down, one)) {
      const __mmask16 upper = _mm512_testn_epi32_mask(down, down);
      take(upper, lower);
      lower = upper;
    }
  };
  if (source.bytes == 4) {
    for_each_line([&](__mmask16 upper, __mmask16 lower) HWY_ATTR {
      const Lane low = load_samples<float, 1>(line);
      const Lane high = load_samples<float, 1>(line + lanes * sizeof(float));
      HWY_UNROLL(4) for (int i = 0; i < 4; ++i) {
        values[i].v.raw = _mm512_mask_mov_ps(values[i].v.raw, i < 2 ? upper : lower,
                                             pick(low, high, {i % 2 == 0 ? across : next}).v.raw);
      }
    });
    return true;
  }
  const __m512i both = _mm512_or_si512(across, _mm512_slli_epi32(next, 16));
  __m512i pairs[2] = {};
  for_each_line([&](__mmask16 upper, __mmask16 lower) HWY_ATTR {
    const __m512i codes =
        source.bytes == 1 ? _mm512_cvtepu8_epi16(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(line)))
                          : _mm512_loadu_si512(line);
    const __m512i picked = _mm512_permutexvar_epi16(both, codes);
    pairs[0] = _mm512_mask_mov_epi32(pairs[0], upper, picked);
    pairs[1] = _mm512_mask_mov_epi32(pairs[1], lower, picked);
  });
  HWY_UNROLL(2) for (int i = 0; i < 2; ++i) {
    values[2 * i].v.raw = _mm512_cvtepi32_ps(_mm512_and_si512(pairs[i], _mm512_set1_epi32(0xFFFF)));
    values[2 * i + 1].v.raw = _mm512_cvtepi32_ps(_mm512_srli_epi32(pairs[i], 16));
  }
  return true;
}
#else
/// Where neighbours lie within one word, and all words inside their rows, one gather gives two corners.
HWY_INLINE bool pick_square(const Source& source, Lane column, Lane row, Lane (&values)[4]) {
  const View& view = source.samples->view;
  const auto outside = [](Lane index, int last) HWY_ATTR {
    return any_less(at_most(index, Lane(static_cast<float>(last)) - index), 0.0F);
  };
  if (!FRAMEFUSE_AVX2 || source.step + source.bytes > 4 ||
      std::abs(view.row_stride) * view.height >= 1LL << 31 || outside(column, view.width - 4) ||
      outside(row, view.height - 2)) {
    return false;
  }
  const auto offsets =
      hn::Add(hn::Mul(as_integers(row), hn::Set(Integers(), static_cast<int>(view.row_stride))),
              as_integers(column * static_cast<float>(source.step)));
  const auto mask = hn::Set(Integers(), (1 << 8 * source.bytes) - 1);
  HWY_UNROLL(2) for (int i = 0; i < 2; ++i) {
    const auto words =
        hn::GatherOffset(Integers(), reinterpret_cast<const int*>(view.data + i * view.row_stride), offsets);
    values[2 * i] = hn::ConvertTo(Floats(), hn::And(words, mask));
    values[2 * i + 1] = hn::ConvertTo(Floats(), hn::And(hn::ShiftRightSame(words, 8 * source.step), mask));
  }
  return true;
}
#endif

HWY_INLINE void gather_square(const Source& source, Lane column, Lane row, Lane (&values)[4]) {
  Lane found[4] = {0.0F, 0.0F, 0.0F, 0.0F};
  if (source.bytes != 0 && !pick_square(source, column, row, found)) {
    const Lane places[] = {column, row};
    Lane slowly[4];
    gather_one_by_one(source, places[0], places[1], slowly);
    HWY_UNROLL(4) for (int i = 0; i < 4; ++i) found[i] = slowly[i];
  }
  HWY_UNROLL(4)
  for (int i = 0; i < 4; ++i) values[i] = mul_add(found[i], source.samples->scale, source.samples->offset);
}
