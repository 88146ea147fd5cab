namespace colorspace {

using Ops = OpList<>;

#ifdef FRAMEFUSE_DESCRIBE
template <class T>
using Names = std::vector<std::pair<std::string, T>>;

inline const Names<ColourMatrix> matrices{
    {"bt601", ColourMatrix::bt601}, {"bt709", ColourMatrix::bt709}, {"bt2020", ColourMatrix::bt2020}};
inline const Names<bool> ranges{{"limited", false}, {"full", true}};
inline const Names<Primaries> primaries{{"bt709", Primaries::bt709},
                                        {"bt470bg", Primaries::bt470bg},
                                        {"smpte170m", Primaries::smpte170m},
                                        {"bt2020", Primaries::bt2020},
                                        {"p3", Primaries::p3}};
inline const Names<Transfer> transfers{{"bt709", Transfer::bt709},     {"srgb", Transfer::srgb},
                                       {"gamma22", Transfer::gamma22}, {"linear", Transfer::linear},
                                       {"pq", Transfer::pq},           {"hlg", Transfer::hlg}};

template <class T>
std::optional<T> chosen(const FilterSpec& filter, const std::string& key, const Names<T>& names) {
  const auto found = std::ranges::find(names, filter.text(key), &std::pair<std::string, T>::first);
  return found == names.end() ? std::nullopt : std::optional(found->second);
}

/// The input as it is to be read.
inline Signal source_of(Signal signal, const FilterSpec& filter) {
  signal.primaries = chosen(filter, "from_primaries", primaries).value_or(signal.primaries);
  signal.transfer = chosen(filter, "from_transfer", transfers).value_or(signal.transfer);
  return signal;
}

inline void reshape(PictureFacts& facts, const FilterSpec& filter) {
  const Signal source = source_of(facts.signal, filter);
  Signal result = source;
  result.primaries = chosen(filter, "primaries", primaries).value_or(source.primaries);
  result.transfer = chosen(filter, "transfer", transfers).value_or(source.transfer);
  if (is_hdr(source.transfer) && !is_hdr(result.transfer)) {
    throw KeyError(filter, "transfer", "would clip the highlights of this HDR input; use the tonemap filter");
  }
  facts.recoloured |= result != facts.signal;
  facts.signal = result;
  if (is_hdr(result.transfer) && !is_hdr(source.transfer)) facts.depth = 10;
  for (const std::string prefix : {"from_", ""}) {
    if (const auto matrix = chosen(filter, prefix + "matrix", matrices)) facts.matrix = matrix;
    if (const auto full = chosen(filter, prefix + "range", ranges)) facts.full_range = full;
  }
}

inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  const auto matrix = chosen(filter, "from_matrix", matrices);
  const auto full = chosen(filter, "from_range", ranges);
  if (chain.input().format->model != ColourModel::rgb && (matrix || full)) {
    ImageType truly = chain.input();
    truly.colour.full_range = full.value_or(truly.colour.full_range);
    Matrix reread = pack_range(chain.input()).then(unpack_range(truly));
    for (int channel = 0; channel < 4; ++channel) {
      if (truly.format->components[channel].plane < 0) reread.rows[channel] = Matrix().rows[channel];
    }
    chain.use_yuv();
    chain.transform(reread);
    if (matrix) chain.assume_matrix(*matrix);
  }
  // A new matrix or range needs no step here: every chain ends in the output's.
  const Signal source = source_of(chain.before().signal, filter);
  const Signal& result = chain.after().signal;
  if (source == result) return;
  common::decode_light(chain, source.transfer);
  if (source.primaries != result.primaries)
    chain.transform(change_primaries(common::primaries_of(chain, source), result.primaries));
  common::encode_light(chain, result.transfer);
}

template <class T>
void add_keys(std::vector<Parameter>& parameters, const std::string& key, const Names<T>& names,
              const std::string& what) {
  const auto choices = [&](const char* first) {
    std::vector<std::string> all{first};
    for (const auto& name : names) all.push_back(name.first);
    return all;
  };
  parameters.push_back(Parameter::choice(key, choices("keep"), "The output's " + what + '.'));
  parameters.push_back(
      Parameter::choice("from_" + key, choices("auto"), "The input's, where its tag is missing or wrong."));
}

inline FilterType describe() {
  std::vector<Parameter> parameters;
  add_keys(parameters, "matrix", matrices, "YUV matrix");
  add_keys(parameters, "range", ranges, "range");
  add_keys(parameters, "primaries", primaries, "primaries; colours outside them are clipped");
  add_keys(parameters, "transfer", transfers, "transfer function");
  return {"colorspace",
          "Converts to another colour space that shows the same colours, and tags the output with it.",
          parameters,
          lower,
          nullptr,
          reshape,
          false};
}
#endif

}  // namespace colorspace
