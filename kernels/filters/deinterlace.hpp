namespace deinterlace {

/// Keeps one field's rows and makes the others: from the fields around it in time where nothing moves, and
/// otherwise by Martin Weston's three-field filter (BBC), held near the temporal mean by the motion seen.
/// It needs no later frame than the one given, so it adds no delay.
///
/// Sources: the inputs of this step and of the three before it. At double rate, the steps get the frames
/// 0 1 1 2 2 3..., so a frame's second field is made when the next frame is there.
struct Rebuild : common::FromSources {
  static constexpr const char* name = "deinterlace::Rebuild";
  static constexpr int widest_reach = 4;
  enum { is_double, forced_first_field };

  struct Fields {
    const Source& kept;
    const Source& before;  ///< The missing rows, one field earlier and later.
    const Source& after;
    const Source& earlier;  ///< The kept rows, two fields earlier and later.
    const Source& later;
  };

  static Lane missing_row(const Fields& f, const Site& site, int row, int height, bool has_past) {
    const auto at = [&](const Source& source, int dy) FRAMEFUSE_LAMBDA {
      // Past an edge, the nearest row of the same field.
      const int wanted = row + dy;
      const int first = wanted & 1;
      const int last = height - 1 - ((wanted - height + 1) & 1);
      const int from_first = wanted > first ? wanted : first;
      return read(source, site, 0, (from_first < last ? from_first : last) - row);
    };
    const auto both = [&](int dy) FRAMEFUSE_LAMBDA { return at(f.before, dy) + at(f.after, dy); };
    const Lane up = at(f.kept, -1);
    const Lane down = at(f.kept, 1);
    const Lane outer = at(f.kept, -3) + at(f.kept, 3);
    const Lane spatial = (up + down) * (5077 / 8192.0F) - outer * (981 / 8192.0F);
    if (!has_past) return spatial;

    const Lane mean = both(0) * 0.5F;
    const Lane change = magnitude(at(f.before, 0) - at(f.after, 0));
    const auto moved = [&](const Source& other) FRAMEFUSE_LAMBDA {
      return magnitude(at(other, -1) - up) + magnitude(at(other, 1) - down);
    };
    const Lane motion = at_least(at_least(change, moved(f.earlier)), moved(f.later)) * 0.5F;
    if (!any_less(0.0F, motion)) return mean;

    // Combing that the motion does not explain widens the bound, unless the motion is as slight as noise:
    // then it is the fine detail of something still.
    const Lane two_up = both(-2);
    const Lane two_down = both(2);
    const Lane above = two_up * 0.5F - up;
    const Lane below = two_down * 0.5F - down;
    const Lane brighter = at_most(at_most(mean - up, mean - down), at_least(above, below));
    const Lane darker = at_least(at_least(mean - up, mean - down), at_most(above, below));
    const bool has_neighbours = row >= 2 && row + 2 < height;  // Without them, all detail looks combed.
    const Lane combing = has_neighbours ? at_least(brighter, Lane(0.0F) - darker) : Lane(0.0F);
    const Lane bound = at_least(motion, at_most(combing, scaled_square(motion, 2 * 255.0F, f.kept)));

    const Lane detail = mean * (5570 / 16384.0F) - (two_up + two_down) * (3801 / 32768.0F) +
                        (both(-4) + both(4)) * (1016 / 32768.0F);
    const Lane three_field = (up + down) * (4309 / 8192.0F) - outer * (213 / 8192.0F) + detail;
    // The margin makes equal differences, which are common, choose alike on every back end.
    const Lane guess = if_less(change + 1e-6F, magnitude(up - down), three_field, spatial);
    return at_most(at_least(guess, mean - bound), mean + bound);
  }

  static void apply(Lane* p, const Site& site, const Arguments& a) {
    const Source* s = a.sources;
    const bool doubled = a.values[is_double] != 0;
    const bool second = doubled && site.frame->number % 2 == 1;
    const int first_field = a.values[forced_first_field] >= 0 ? static_cast<int>(a.values[forced_first_field])
                                                              : site.frame->first_field;
    const int row = site.row >> s[0].shift_y;
    const int height = s[0].samples->view.height;
    const bool is_kept = first_field < 0 || (row + first_field + (second ? 1 : 0)) % 2 == 0;
    const bool has_past = site.frame->number > 0;
    if (second) {
      p[0] = is_kept ? read(s[1], site)
                     : missing_row({s[1], s[1], s[0], s[3], s[0]}, site, row, height, has_past);
    } else {
      p[0] = is_kept ? read(s[0], site)
                     : missing_row({s[0], s[2], s[0], s[2], s[2]}, site, row, height, has_past);
    }
  }
};

using Ops = OpList<Rebuild>;

#ifdef FRAMEFUSE_DESCRIBE
inline void reshape(PictureFacts& facts, const FilterSpec& filter) {
  facts.deinterlaced = true;
  facts.double_rate = filter.text("rate") == "field";
}

inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  const bool doubled = chain.after().double_rate;
  const std::string& order = filter.text("order");
  const ChannelSet channels = chain.varying();
  const std::vector<Held> inputs = chain.history(channels, doubled ? 4 : 2);
  chain.keep(inputs[0]);
  common::for_each_channel(channels, [&](int channel) {
    Inputs given{channel};
    for (const int age : doubled ? std::array{0, 1, 2, 3} : std::array{0, 0, 1, 1})
      given.sources.push_back(inputs[age][channel]);
    chain.apply<Rebuild>({doubled ? 1.0 : 0.0, order == "auto" ? -1.0 : order == "top" ? 0.0 : 1.0}, given);
  });
}

inline FilterType describe() {
  return {.name = "deinterlace",
          .help = "Makes interlaced video progressive. It must be the first filter.",
          .parameters =
              {Parameter::choice("rate", {"frame", "field"},
                                 "One picture for each frame, or for each field, which doubles the rate."),
               Parameter::choice(
                   "order", {"auto", "top", "bottom"},
                   "The first field; auto follows each frame's flags, and leaves progressive frames alone.")},
          .lower = lower,
          .reshape = reshape,
          .takes_scope = false};
}
#endif

}  // namespace deinterlace
