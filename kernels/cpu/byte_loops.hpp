// Loops that move and map 8-bit codes. Included once for each instruction set, inside its namespace.
namespace loops {

using Bytes = hn::CappedTag<std::uint8_t, 64>;
using ByteVector = hn::Vec<Bytes>;
inline constexpr int byte_lanes = hn::MaxLanes(Bytes());

/// `change` takes a vector of bytes to another.
template <class Change>
HWY_INLINE void change_bytes(const std::uint8_t* from, int count, std::uint8_t* to, Ahead ahead,
                             const Change& change) {
  int x = 0;
  for (; x + cache_line <= count; x += cache_line) {
    prefetch(from + x, ahead.from);
    prefetch(to + x, ahead.to);
    HWY_UNROLL(4) for (int i = 0; i < cache_line; i += byte_lanes) {
      hn::StoreU(change(hn::LoadU(Bytes(), from + x + i)), Bytes(), to + x + i);
    }
  }
  if (x == count) return;
  prefetch(from + count - 1, ahead.from);
  prefetch(to + count - 1, ahead.to);
  if (count >= cache_line && from != to) {
    for (x = count - cache_line; x < count; x += byte_lanes)
      hn::StoreU(change(hn::LoadU(Bytes(), from + x)), Bytes(), to + x);
    return;
  }
  std::uint8_t rest[cache_line] = {};
  std::memcpy(rest, from + x, count - x);
  for (int i = 0; i < cache_line; i += byte_lanes)
    hn::StoreU(change(hn::LoadU(Bytes(), rest + i)), Bytes(), rest + i);
  std::memcpy(to + x, rest, count - x);
}

inline void copy_bytes(const std::uint8_t* from, int count, std::uint8_t* to, Ahead ahead) {
  if (from != to) change_bytes(from, count, to, ahead, [](ByteVector codes) HWY_ATTR { return codes; });
}

inline void fill_bytes(std::uint8_t value, int count, std::uint8_t* to, long long ahead) {
  for (int x = 0; x < count; x += cache_line) prefetch(to + x, ahead);
  std::memset(to, value, count);
}

#if FRAMEFUSE_AVX512
#define FRAMEFUSE_VBMI __attribute__((target(HWY_TARGET_STR ",avx512vbmi")))
FRAMEFUSE_VBMI HWY_FLATTEN inline void map_by_permuting(const ByteTable& table, const std::uint8_t* from,
                                                        int count, std::uint8_t* to, Ahead ahead) {
  __m512i quarters[4];
  for (int i = 0; i < 4; ++i) quarters[i] = _mm512_loadu_si512(&table[64 * i]);
  change_bytes(from, count, to, ahead, [=](ByteVector codes) FRAMEFUSE_VBMI {
    return ByteVector{_mm512_mask_blend_epi8(_mm512_movepi8_mask(codes.raw),
                                             _mm512_permutex2var_epi8(quarters[0], codes.raw, quarters[1]),
                                             _mm512_permutex2var_epi8(quarters[2], codes.raw, quarters[3]))};
  });
}
#endif

inline void map_bytes(const ByteTable& table, const std::uint8_t* from, int count, std::uint8_t* to,
                      [[maybe_unused]] Ahead ahead) {
#if FRAMEFUSE_AVX512
  if (__builtin_cpu_supports("avx512vbmi")) return map_by_permuting(table, from, count, to, ahead);
#endif
#if FRAMEFUSE_AVX512 || FRAMEFUSE_AVX2
  // A shuffle takes one of 16 entries by an index's low bits, or gives zero for a negative index. Counting
  // down by 16 therefore adds up the differences between the sixteenths up to the wanted one, in each half.
  ByteVector differences[16];
  for (int i = 0; i < 16; ++i) {
    differences[i] = hn::LoadDup128(Bytes(), &table[16 * i]);
    if (i % 8 != 0) differences[i] = hn::Xor(differences[i], hn::LoadDup128(Bytes(), &table[16 * i - 16]));
  }
  change_bytes(from, count, to, ahead, [&](ByteVector codes) HWY_ATTR {
    const hn::RebindToSigned<Bytes> tag;
    ByteVector result = hn::Zero(Bytes());
    auto index = hn::BitCast(tag, codes);
    HWY_UNROLL(16) for (int i = 0; i < 16; ++i) {
      if (i == 8) index = hn::Xor(hn::BitCast(tag, codes), hn::Set(tag, -128));
      result = hn::Xor(result, hn::TableLookupBytesOr0(differences[i], hn::BitCast(Bytes(), index)));
      index = hn::SaturatedSub(index, hn::Set(tag, 16));
    }
    return result;
  });
#else
  HWY_UNROLL(4) for (int x = 0; x < count; ++x) to[x] = table[from[x]];
#endif
}

inline void mirror_bytes(const std::uint8_t* from, int count, std::uint8_t* to,
                         [[maybe_unused]] Ahead ahead) {
#if HWY_TARGET != HWY_SCALAR
  if (count >= byte_lanes) {
    const hn::Repartition<std::uint32_t, Bytes> words;
    HWY_ALIGN constexpr std::uint8_t swaps[] = {3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12};
    const ByteVector swap = hn::LoadDup128(Bytes(), swaps);
    for (int next = 0; next < count; next += byte_lanes) {
      const int x = std::min(next, count - byte_lanes);
      prefetch(from - (count - 1) + x, ahead.from);
      prefetch(to + x, ahead.to);
      const ByteVector codes = hn::TableLookupBytes(hn::LoadU(Bytes(), from - x - (byte_lanes - 1)), swap);
      hn::StoreU(hn::BitCast(Bytes(), hn::Reverse(words, hn::BitCast(words, codes))), Bytes(), to + x);
    }
    return;
  }
#endif
  for (int x = 0; x < count; ++x) to[x] = from[-x];
}

#if HWY_TARGET != HWY_SCALAR
/// 16 bytes from each of `byte_lanes` lines, as 16 vectors with a byte of each line.
HWY_INLINE void transpose_tile(const char* from, long long from_stride, char* to, long long to_stride) {
  ByteVector rows[16];
  HWY_UNROLL(16) for (int i = 0; i < 16; ++i) {
    const auto part = [&](int index) HWY_ATTR {
      return hn::LoadDup128(Bytes(),
                            reinterpret_cast<const std::uint8_t*>(from + (i + 16 * index) * from_stride));
    };
    const hn::Repartition<std::uint32_t, Bytes> words;
    rows[i] = part(byte_lanes / 16 - 1);
    HWY_UNROLL(3) for (int index = byte_lanes / 16 - 2; index >= 0; --index) {
      rows[i] =
          hn::BitCast(Bytes(), hn::IfThenElse(hn::FirstN(words, 4 * index + 4),
                                              hn::BitCast(words, part(index)), hn::BitCast(words, rows[i])));
    }
  }
  HWY_UNROLL(4) for (int round = 0; round < 4; ++round) {
    ByteVector mixed[16];
    HWY_UNROLL(8) for (int i = 0; i < 8; ++i) {
      mixed[2 * i] = hn::InterleaveLower(Bytes(), rows[i], rows[i + 8]);
      mixed[2 * i + 1] = hn::InterleaveUpper(Bytes(), rows[i], rows[i + 8]);
    }
    HWY_UNROLL(16) for (int i = 0; i < 16; ++i) rows[i] = mixed[i];
  }
  HWY_UNROLL(16) for (int i = 0; i < 16; ++i) {
    hn::StoreU(rows[i], Bytes(), reinterpret_cast<std::uint8_t*>(to + i * to_stride));
  }
}
#endif

inline void transpose_bytes(const View& from, const View& to) {
#if HWY_TARGET != HWY_SCALAR
  if (to.width >= byte_lanes && to.height >= 16 && std::abs(from.row_stride) == 1) {
    for (int next_x = 0; next_x < to.width; next_x += byte_lanes) {
      const int x = std::min(next_x, to.width - byte_lanes);
      for (int next_y = 0; next_y < to.height; next_y += 16) {
        const int y = std::min(next_y, to.height - 16);
        const int lowest = from.row_stride > 0 ? y : y + 15;
        const char* source = from.data + x * from.column_stride + lowest * from.row_stride;
        // Four tiles share the cache lines that they read, and each asks for a quarter of the next.
        HWY_UNROLL(16) for (int i = 0; i < 16; ++i) {
          prefetch(source, (byte_lanes + next_y % 64 + i) * from.column_stride);
          prefetch(to.data + x, (y + i) * to.row_stride + cache_line);
        }
        transpose_tile(source, from.column_stride, to.data + x + lowest * to.row_stride,
                       from.row_stride * to.row_stride);
      }
    }
    return;
  }
#endif
  for (int y = 0; y < to.height; ++y) {
    for (int x = 0; x < to.width; ++x)
      to.data[y * to.row_stride + x] = from.data[x * from.column_stride + y * from.row_stride];
  }
}

}  // namespace loops
