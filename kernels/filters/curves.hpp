namespace curves {

/// For 8 bits and a gentle curve, the nearest of these steps is as good as interpolating, and faster.
struct Nearest : common::OfChannel {
  static constexpr const char* name = "curves::Nearest";
  static constexpr bool placeless = true;
  static constexpr int steps = 4 * 255;
  static constexpr double steepest = 3;

  static void apply(Lane* p, const Site& /*site*/, const Arguments& a) {
    p[0] = look_up(a.table, p[0], a.values[0]);
  }
};

using Ops = OpList<Nearest>;

#ifdef FRAMEFUSE_DESCRIBE
inline constexpr std::array keys{"red", "green", "blue", "all"};

/// A smooth curve through points that never overshoots them (a monotone cubic), and is level beyond them.
class Spline {
 public:
  Spline(const FilterSpec& filter, const std::string& key) {
    const std::vector<Number> numbers = parse_numbers(filter, key);
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      const double value = numbers[i].value / (numbers[i].percent ? 100 : 1);
      const bool in_order = i % 2 == 1 || x_.empty() || value > x_.back();
      if (numbers.size() % 2 != 0 || value < 0 || value > 1 || !in_order) {
        throw KeyError(filter, key,
                       "must be INPUT/OUTPUT points from 0 to 1 with rising inputs, such as 0/0 0.5/0.6 1/1");
      }
      (i % 2 == 0 ? x_ : y_).push_back(value);
    }
    if (x_.size() < 2) {  // With fewer than two points, black and white stay where they are.
      if (x_.empty() || x_.front() > 0) x_.insert(x_.begin(), 0), y_.insert(y_.begin(), 0);
      if (x_.back() < 1) x_.push_back(1), y_.push_back(1);
    }
  }

  double operator()(double x) const {
    x = std::clamp(x, x_.front(), x_.back());
    const auto i = std::min<std::size_t>(std::ranges::upper_bound(x_, x) - x_.begin(), x_.size() - 1) - 1;
    const double t = (x - x_[i]) / width(i);
    return y_[i] +
           width(i) * t * (secant(i) * t * (3 - 2 * t) + (1 - t) * (slope(i) * (1 - t) - slope(i + 1) * t));
  }

 private:
  [[nodiscard]] double width(std::size_t i) const { return x_[i + 1] - x_[i]; }
  [[nodiscard]] double secant(std::size_t i) const { return (y_[i + 1] - y_[i]) / width(i); }

  /// At an end, the secant; inside, a weighted harmonic mean of the two secants, or level at a turn.
  [[nodiscard]] double slope(std::size_t i) const {
    if (i == 0 || i + 1 == x_.size()) return secant(i == 0 ? 0 : i - 1);
    if (secant(i - 1) * secant(i) <= 0) return 0;
    const double left = 2 * width(i) + width(i - 1);
    const double right = width(i) + 2 * width(i - 1);
    return (left + right) / (left / secant(i - 1) + right / secant(i));
  }

  std::vector<double> x_;
  std::vector<double> y_;
};

inline void declare(FilterSpec& filter, const Origin& /*origin*/) {
  std::vector<Spline> splines;
  splines.reserve(keys.size());
  for (const char* key : keys) splines.emplace_back(filter, key);
  filter.data = splines;
}

inline void reshape(PictureFacts& facts, const FilterSpec& filter) {
  facts.adds_colour |=
      filter.text("red") != filter.text("green") || filter.text("red") != filter.text("blue");
}

inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  const auto& splines = std::any_cast<const std::vector<Spline>&>(filter.data);
  chain.use_rgb();
  const bool exact = chain.is_untouched() && chain.input().format->depth == 8;  // Every value is a step.
  for (int channel = 0; channel < 3; ++channel) {
    const auto curve = [&](double x) { return splines[3](splines[channel](x)); };
    bool gentle = chain.output().format->depth == 8;
    for (double step = 0; gentle && step < Nearest::steps; ++step) {
      gentle = std::abs(curve((step + 1) / Nearest::steps) - curve(step / Nearest::steps)) * Nearest::steps <=
               Nearest::steepest;
    }
    if (exact || gentle) {
      const int steps = exact ? 255 : Nearest::steps;
      chain.apply<Nearest>({1.0 * steps}, {channel, common::tabulate(chain, curve, steps)});
    } else {
      chain.apply<common::Curve<false>>({common::curve_steps, 1, 0},
                                        {channel, common::tabulate(chain, curve)});
    }
  }
}

inline FilterType describe() {
  using enum Parameter::Kind;
  return {"curves",
          "Maps red, green and blue through smooth curves that never overshoot their points.",
          {Parameter::string(
               "all", text,
               "INPUT/OUTPUT points from 0 to 1, such as 0/0 0.5/0.6 1/1; applied after the others."),
           Parameter::string("red", text, "Points for red alone."),
           Parameter::string("green", text, "Points for green alone."),
           Parameter::string("blue", text, "Points for blue alone.")},
          lower,
          declare,
          reshape};
}
#endif

}  // namespace curves
