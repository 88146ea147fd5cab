namespace kernel {

using Ops = OpList<>;

#ifdef FRAMEFUSE_DESCRIBE
inline void declare(FilterSpec& filter, const Origin& origin) {
  const std::string& file = filter.text("file");
  const std::string& code = filter.text("code");
  if (file.empty() == code.empty()) {
    throw ConfigError(fmt::format("{}: filter \"{}\" needs either file or code{}", to_string(origin),
                                  filter.name, file.empty() ? "" : ", not both"));
  }
  filter.kernel = std::make_shared<UserKernel>(file.empty() ? parse_kernel_body(code, origin)
                                                            : read_kernel_file(file, origin));

  std::ranges::copy(filter.kernel->parameters, std::back_inserter(filter.parameters));
}

inline void lower(ChainBuilder& chain, const FilterSpec& filter) {
  for (const std::string& name : filter.kernel->images) {
    if (!filter.images.contains(name)) throw KeyError(filter, name, "must be set to the path of a picture");
  }
  std::vector<float> values;
  for (const Parameter& parameter : filter.kernel->parameters) {
    if (parameter.kind == Parameter::Kind::number) {
      values.push_back(static_cast<float>(filter.number(parameter.name)));
    }
  }
  chain.call_kernel(filter, std::move(values));
}

inline bool reads_previous(const FilterSpec& filter) { return filter.kernel->reads_previous; }

inline FilterType describe() {
  return {
      .name = "kernel",
      .help =
          "Runs your own arithmetic for one pixel. The parameters and images that it declares are keys too.",
      .parameters = {Parameter::string("file", Parameter::Kind::path,
                                       "A file that defines Pixel apply(Pixel p, Context c)."),
                     Parameter::string("code", Parameter::Kind::code,
                                       "The body of that function, on one line.")},
      .lower = lower,
      .declare = declare,
      .reshape = common::may_add_colour,
      .is_recursive = reads_previous};
}
#endif

}  // namespace kernel
