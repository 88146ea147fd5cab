// The vocabulary of filters' arithmetic; portable/scalar_lane.hpp states the contracts. Most of that
// arithmetic is one long chain of steps, so where there are registers enough, a lane is two vectors that take
// turns. Included once for each instruction set, inside its namespace and after `single`.

inline constexpr int parts = FRAMEFUSE_AVX512 ? 2 : 1;
inline constexpr int lanes = parts * single::lanes;

#define FRAMEFUSE_EACH_PART HWY_UNROLL(4) for (int i = 0; i < parts; ++i)

struct Lane {
  single::Lane part[parts];

  Lane() = default;
  inline Lane(float value) { FRAMEFUSE_EACH_PART part[i] = value; }
};

struct Site {
  int column;  ///< Of the first lane.
  int row;
  Lane x;
  float y;
  const FrameInfo* frame;

  bool has_windows;
  std::ptrdiff_t in_strip;  ///< The column, counted from the strip's first.
  const Source* sources;
  const Window* windows;
};

/// A function that gives `expression` for each part `i`.
#define FRAMEFUSE_BY_PARTS(signature, expression)    \
  inline Lane signature {                            \
    Lane result;                                     \
    FRAMEFUSE_EACH_PART result.part[i] = expression; \
    return result;                                   \
  }

// clang-format off
FRAMEFUSE_BY_PARTS(operator+(const Lane& a, const Lane& b), a.part[i] + b.part[i])
FRAMEFUSE_BY_PARTS(operator-(const Lane& a, const Lane& b), a.part[i] - b.part[i])
FRAMEFUSE_BY_PARTS(operator*(const Lane& a, const Lane& b), a.part[i] * b.part[i])
FRAMEFUSE_BY_PARTS(operator/(const Lane& a, const Lane& b), a.part[i] / b.part[i])
FRAMEFUSE_BY_PARTS(quotient(const Lane& a, const Lane& b), a.part[i] / b.part[i])
FRAMEFUSE_BY_PARTS(mul_add(const Lane& a, const Lane& b, const Lane& c), mul_add(a.part[i], b.part[i], c.part[i]))
FRAMEFUSE_BY_PARTS(at_most(const Lane& a, const Lane& b), at_most(a.part[i], b.part[i]))
FRAMEFUSE_BY_PARTS(at_least(const Lane& a, const Lane& b), at_least(a.part[i], b.part[i]))
FRAMEFUSE_BY_PARTS(unit(const Lane& a), unit(a.part[i]))
FRAMEFUSE_BY_PARTS(magnitude(const Lane& a), magnitude(a.part[i]))
FRAMEFUSE_BY_PARTS(round_down(const Lane& a), round_down(a.part[i]))
FRAMEFUSE_BY_PARTS(root(const Lane& a), root(a.part[i]))
FRAMEFUSE_BY_PARTS(falloff(const Lane& a), falloff(a.part[i]))
FRAMEFUSE_BY_PARTS(power(const Lane& a, float exponent), power(a.part[i], exponent))
FRAMEFUSE_BY_PARTS(if_less(const Lane& a, const Lane& b, const Lane& c, const Lane& d),
                   if_less(a.part[i], b.part[i], c.part[i], d.part[i]))
FRAMEFUSE_BY_PARTS(entry(const float* table, const Lane& index), entry(table, index.part[i]))
FRAMEFUSE_BY_PARTS(look_up(const float* table, const Lane& a, float last), look_up(table, a.part[i], last))
FRAMEFUSE_BY_PARTS(lane_numbers(), single::lane_numbers() + static_cast<float>(i * single::lanes))
FRAMEFUSE_BY_PARTS(load_lane(const float* from), single::load_lane(from + i * single::lanes))
FRAMEFUSE_BY_PARTS(read_picture(const Source& source, const Site& site, int dx, int dy),
                   single::read(source, {site.column + i * single::lanes, site.row}, dx, dy))
// clang-format on

inline void store_lane(const Lane& lane, float* to) {
  FRAMEFUSE_EACH_PART store_lane(lane.part[i], to + i * single::lanes);
}

inline bool any_less(const Lane& a, const Lane& b) {
  bool found = false;
  FRAMEFUSE_EACH_PART found = found || any_less(a.part[i], b.part[i]);
  return found;
}

inline Lane scaled_square(const Lane& difference, float gain, const Source& /*source*/) {
  return difference * difference * gain;
}

inline bool any_less_or_gpu(const Lane& a, const Lane& b) { return any_less(a, b); }

inline Lane read(const Source& source, const Site& site, int dx = 0, int dy = 0) {
  if (!site.has_windows) return read_picture(source, site, dx, dy);
  const float* row = site.windows[&source - site.sources].rows[widest_window + dy];
  return load_lane(row + dx * (1 << source.shift_x) + site.in_strip);
}

template <int Count>
inline void set_part(int i, const single::Lane (&found)[Count], Lane (&values)[Count]) {
  HWY_UNROLL(4) for (int value = 0; value < Count; ++value) values[value].part[i] = found[value];
}

inline void colour_entry(const float* table, const Lane& index, Lane (&colour)[3]) {
  FRAMEFUSE_EACH_PART {
    single::Lane found[3];
    colour_entry(table, index.part[i], found);
    set_part(i, found, colour);
  }
}

inline void gather_square(const Source& source, const Lane& column, const Lane& row, Lane (&values)[4]) {
  FRAMEFUSE_EACH_PART {
    single::Lane found[4];
    gather_square(source, column.part[i], row.part[i], found);
    set_part(i, found, values);
  }
}

inline bool read_four_bytes(const Source& first, const Site& site, int dx, int dy, Lane (&values)[4]) {
  FRAMEFUSE_EACH_PART {
    single::Lane found[4];
    if (!read_four_bytes(first, {site.column + i * single::lanes, site.row}, dx, dy, found)) return false;
    set_part(i, found, values);
  }
  return true;
}

#undef FRAMEFUSE_BY_PARTS
#undef FRAMEFUSE_EACH_PART
