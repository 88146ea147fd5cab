namespace median {

inline void order(Lane& low, Lane& high) {
  const Lane smaller = at_most(low, high);
  high = at_least(low, high);
  low = smaller;
}

inline Lane middle_of(Lane a, Lane b, Lane c) { return at_least(at_most(a, b), at_most(at_least(a, b), c)); }

/// With each row of three in order, the median is the middle of three of the nine.
struct Of9 : common::FromSources {
  static constexpr const char* name = "median::Of9";
  static constexpr int reach = 1;
  static constexpr int rows = 4;

  static void apply(Lane* p, const Site& site, const Arguments& a) {
    Lane v[3][3];
    FRAMEFUSE_UNROLL
    for (int row = 0; row < 3; ++row) {
      FRAMEFUSE_UNROLL
      for (int i = 0; i < 3; ++i) v[row][i] = read(a.sources[0], site, i - 1, row - 1);
      order(v[row][0], v[row][1]);
      order(v[row][1], v[row][2]);
      order(v[row][0], v[row][1]);
    }
    p[0] = middle_of(at_least(at_least(v[0][0], v[1][0]), v[2][0]), middle_of(v[0][1], v[1][1], v[2][1]),
                     at_most(at_most(v[0][2], v[1][2]), v[2][2]));
  }
};

inline void sort_five(Lane (&v)[5]) {
  order(v[0], v[1]), order(v[3], v[4]), order(v[2], v[4]), order(v[2], v[3]), order(v[0], v[3]);
  order(v[0], v[2]), order(v[1], v[4]), order(v[1], v[3]), order(v[1], v[2]);
}

/// With the rows in order and then the columns, the median is the middle of the greatest before the rising
/// diagonal, that diagonal's own median, and the least after it.
struct Of25 : common::FromSources {
  static constexpr const char* name = "median::Of25";
  static constexpr int rows = 2;
  static constexpr int reach = 2;

  static void apply(Lane* p, const Site& site, const Arguments& a) {
    Lane v[5][5];
    FRAMEFUSE_UNROLL
    for (int row = 0; row < 5; ++row) {
      Lane line[5];
      FRAMEFUSE_UNROLL
      for (int i = 0; i < 5; ++i) line[i] = read(a.sources[0], site, i - 2, row - 2);
      sort_five(line);
      FRAMEFUSE_UNROLL
      for (int i = 0; i < 5; ++i) v[i][row] = line[i];
    }
    FRAMEFUSE_UNROLL
    for (auto& column : v) sort_five(column);
    Lane diagonal[] = {v[0][4], v[1][3], v[2][2], v[3][1], v[4][0]};
    sort_five(diagonal);
    p[0] = middle_of(at_least(at_least(v[0][3], v[1][2]), at_least(v[2][1], v[3][0])), diagonal[2],
                     at_most(at_most(v[1][4], v[2][3]), at_most(v[3][2], v[4][1])));
  }
};

/// Of more than half the values, neither the least nor the greatest is the median. So each round drops
/// those two and takes in one more.
struct Of49 : common::FromSources {
  static constexpr const char* name = "median::Of49";
  static constexpr int reach = 3;
  static constexpr int side = 2 * reach + 1;
  static constexpr int kept = side * side / 2 + 2;

  static void apply(Lane* p, const Site& site, const Arguments& a) {
    const auto value = [&](int index) FRAMEFUSE_LAMBDA {
      return read(a.sources[0], site, index % side - reach, index / side - reach);
    };
    Lane v[kept];
    FRAMEFUSE_UNROLL
    for (int i = 0; i < kept; ++i) v[i] = value(i);
    FRAMEFUSE_UNROLL
    for (int first = 0; first < kept - 3; ++first) {
      const int pairs = (kept - first) / 2;
      const int half = kept - first - pairs;
      FRAMEFUSE_UNROLL
      for (int i = 0; i < pairs; ++i) order(v[first + i], v[kept - 1 - i]);
      FRAMEFUSE_UNROLL
      for (int i = 1; i < half; ++i) order(v[first], v[first + i]);
      FRAMEFUSE_UNROLL
      for (int i = 1; i < half; ++i) order(v[kept - 1 - i], v[kept - 1]);
      v[kept - 1] = value(kept + first);
    }
    p[0] = middle_of(v[kept - 3], v[kept - 2], v[kept - 1]);
  }
};

using Ops = OpList<Of9, Of25, Of49>;

#ifdef FRAMEFUSE_DESCRIBE
inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  const auto none = [](int) { return std::vector<double>(); };
  if (filter.integer("radius") == 1) common::filter_planes<Of9>(chain, none);
  if (filter.integer("radius") == 2) common::filter_planes<Of25>(chain, none);
  if (filter.integer("radius") == 3) common::filter_planes<Of49>(chain, none);
}

inline FilterType describe() {
  return {"median",
          "The median of a square in each colour plane, against specks.",
          {Parameter::integer("radius", 1, 1, 3, "Samples from the centre to a side.")},
          lower};
}
#endif

}  // namespace median
