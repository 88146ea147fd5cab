#include "kernels/cuda/pass_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "kernels/backend.hpp"
#include "kernels/cuda/launch.hpp"
#include "kernels/user/user_kernel.hpp"

namespace framefuse {
namespace {

std::string layouts_of(const Accesses& accesses) {
  std::vector<std::string> layouts;
  for (const Access& access : accesses) {
    const Layout& l = access.layout;
    layouts.push_back(!access.used()
                          ? "{}"
                          : fmt::format("{{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}}}", l.bytes,
                                        l.plane, l.offset, l.step, l.maximum, l.shift, l.shift_x, l.shift_y,
                                        l.smooth_x, l.smooth_y, l.strided, l.mirrored));
  }
  return fmt::format("{{{{{}}}}}", fmt::join(layouts, ", "));
}

std::string executor_of(const Sweep& sweep, std::size_t index) {
  if (std::holds_alternative<Convolution>(sweep.core)) return fmt::format("convolve<Sweep{}>", index);
  if (const auto* resampling = std::get_if<Resampling>(&sweep.core)) {
    return fmt::format("resample<Sweep{}, {}>", index, resampling->vertical);
  }
  if (const auto* histogram = std::get_if<Histogram>(&sweep.core)) {
    return fmt::format("histogram<Sweep{}, {}>", index, histogram->bins <= max_shared_bins);
  }
  return fmt::format("per_pixel<Sweep{}>", index);
}

bool has_long_code(const std::vector<Op>& ops) {
  return std::ranges::any_of(
      ops, [](const Op& op) { return std::holds_alternative<KernelCall>(op.code) || !op.sources.empty(); });
}

/// Whether pixels outside the grid reach the result: as a convolution's border, or in a chroma average.
bool clamps_sites(const Sweep& sweep) {
  return std::holds_alternative<Convolution>(sweep.core) ||
         std::ranges::any_of(sweep.stores, [](const Access& store) {
           return store.layout.shift_x + store.layout.shift_y > 0;
         });
}

class Writer {
 public:
  explicit Writer(const Pass& pass) {
    source_.kernels = kernels_of({&pass, 1});
    std::string sweeps;
    std::string body;
    for (std::size_t index = 0; index < pass.sweeps.size(); ++index) {
      sweeps += write(pass.sweeps[index], index);
      body += fmt::format(
          "  if (row_block < a.sweeps[{0}].block_rows) {{\n"
          "    if (blockIdx.x < a.sweeps[{0}].block_columns) {1}(a, row_block);\n"
          "    return;\n"
          "  }}\n"
          "  row_block -= a.sweeps[{0}].block_rows;\n",
          index, executor_of(pass.sweeps[index], index));
    }
    std::string& text = source_.text =
        "#include \"kernels/cuda/device/sweeps.cuh\"\nnamespace framefuse::scalar {\n"
        "#include \"kernels/filters/common.hpp\"\n";
    filters_.erase("common");
    for (const std::string& filter : filters_)
      text += fmt::format("#include \"kernels/filters/{}.hpp\"\n", filter);
    text += "}\n";
    if (!source_.kernels.empty()) text += "#include \"kernels/portable/kernel_api.hpp\"\n";
    for (std::size_t index = 0; index < source_.kernels.size(); ++index) {
      text += kernel_source(*source_.kernels[index], static_cast<int>(index));
    }
    text += fmt::format(
        "namespace framefuse::device {{\n"
        "using Pass = PassArguments<{}>;\n{}"
        "extern \"C\" __global__ void __launch_bounds__(block_threads) pass(const __grid_constant__ Pass a) "
        "{{\n"
        "  int row_block = blockIdx.y;\n{}}}\n}}\n",
        std::max<std::size_t>(source_.values.size(), 1), sweeps, body);
  }

  PassSource take() { return std::move(source_); }

 private:
  std::string pass_values(const std::vector<float>& values) {
    source_.values.insert(source_.values.end(), values.begin(), values.end());
    return fmt::format("a.values + {}", source_.values.size() - values.size());
  }

  std::string pass_value(double value) {
    return fmt::format("*({})", pass_values({static_cast<float>(value)}));
  }

  /// The name of a struct in a filter's file, which the source then includes.
  std::string use(const std::string& name) {
    filters_.insert(name.substr(0, name.find(':')));
    return "scalar::" + name;
  }

  std::string write(const Op& op, const Matrix& matrix) {
    std::string text = "    { const float q[] = {p[0], p[1], p[2], p[3]};";
    for (int row = 0; row < 4; ++row) {
      if (!contains(op.writes, row)) continue;
      std::string sum = matrix.rows[row][4] == 0 ? "" : pass_value(matrix.rows[row][4]);
      for (int column = 3; column >= 0; --column) {  // The CPU's order, for the same roundings.
        const double factor = matrix.rows[row][column];
        if (factor == 0) continue;
        const std::string weight = std::abs(factor) == 1 ? fmt::format("{}.0F", factor) : pass_value(factor);
        sum = sum.empty() ? fmt::format("q[{}] * {}", column, weight)
                          : fmt::format("fmaf(q[{}], {}, {})", column, weight, sum);
      }
      text += fmt::format(" p[{}] = {};", row, sum.empty() ? "0" : sum);
    }
    return text + " }\n";
  }

  std::string write(const Op& op, const Arithmetic& arithmetic) {
    std::string table = "nullptr";
    if (op.table >= 0) {
      table = fmt::format("a.tables[{}]", source_.tables.size());
      source_.tables.push_back(op.table);
    }
    std::string sources;
    for (const SourceRef& reference : op.sources) {
      const Source source = source_of(reference);
      sources += fmt::format("{{a.sources + {}, {}, {}, {}, {}, {}}}, ", source_.sources.size(), source.bytes,
                             source.step, source.shift_x, source.shift_y, source.aligned);
      source_.sources.push_back(&reference);
    }
    return fmt::format(
        "    {{ const Source s[] = {{{}{{}}}}; {}::apply(p + {}, site, {{{}, {}, nullptr, s}}); }}\n",
        sources, use(arithmetic.name), arithmetic.channel, pass_values(op.values), table);
  }

  std::string write(const Op& op, const KernelCall& call) {
    const std::string pictures = fmt::format("a.pictures + {}", call.has_pictures() ? pictures_ : 0);
    if (call.has_pictures()) {
      source_.calls.push_back(&call);
      pictures_ += call.pictures.size();
    }
    const std::string width = pass_value(call.picture.width);
    const std::string height = pass_value(call.picture.height);
    return fmt::format(
        "    {{ FrameInfo f = a.frame; f.width = {3}, f.height = {4};\n"
        "      const api::Pixel q = api::kernel_{0}::Entry::run({{p[0], p[1], p[2], p[3]}},\n"
        "          {{site.column, site.row, false, f, {1}}}, {{{2}, nullptr, {1}}});\n"
        "      p[0] = q.r, p[1] = q.g, p[2] = q.b, p[3] = q.a; }}\n",
        std::ranges::find(source_.kernels, call.kernel.get()) - source_.kernels.begin(), pictures,
        pass_values(op.values), width, height);
  }

  std::string write(const char* name, const std::vector<Op>& ops) {
    std::string text = fmt::format(
        "  static __forceinline__ void {}(const Pass& a, float (&p)[4], const scalar::Site& site) {{\n",
        name);
    for (const Op& op : ops)
      text += std::visit([&](const auto& code) { return this->write(op, code); }, op.code);
    return text + "  }\n";
  }

  std::string write(const Sweep& sweep, std::size_t index) {
    const PatchShape shape = patch_shape(sweep);
    std::string text = fmt::format(
        "struct Sweep{0} {{\n"
        "  static constexpr int index = {0}, columns = {1}, rows = {2}, threads_across = {3}, unrolled_taps "
        "= {4};\n"
        "  static constexpr ChannelSet core_channels = {5};\n"
        "  static constexpr bool strided = {6}, clamps_sites = {9};\n"
        "  static constexpr Layouts loads() {{ return {7}; }}\n"
        "  static constexpr Layouts stores() {{ return {8}; }}\n",
        index, shape.columns, shape.rows, shape.threads_across, has_long_code(sweep.before) ? 1 : 4,
        sweep.core_channels, sweep.is_strided(), layouts_of(sweep.loads), layouts_of(sweep.stores),
        clamps_sites(sweep));
    text += write("before", sweep.before);
    text += write("after", sweep.after);
    if (const auto* histogram = std::get_if<Histogram>(&sweep.core)) {
      text += fmt::format(
          "  static __forceinline__ void reduce(const Pass& a, BlockTeam& team, const unsigned* counts, "
          "float* table) {{\n"
          "    {}::reduce(team, counts, a.sweeps[index].bins, table, {});\n  }}\n",
          use(histogram->name), pass_values(histogram->values));
    }
    return text + "};\n";
  }

  PassSource source_;
  std::set<std::string> filters_;
  std::size_t pictures_ = 0;
};

}  // namespace

PatchShape patch_shape(const Sweep& sweep) {
  const auto* resampling = std::get_if<Resampling>(&sweep.core);
  if (resampling != nullptr && !resampling->vertical) return {1, 4, 32};
  // As many columns as fill whole 16-byte words of the plane with the widest pixels.
  int widest = 1;
  for (const Accesses* accesses : {&sweep.loads, &sweep.stores}) {
    for (const Access& access : *accesses)
      widest = std::max(widest, access.layout.step >> access.layout.shift_x);
  }
  int columns = std::max(4, 16 / std::gcd(16, widest));
  // A kernel's code is repeated for each pixel of a patch, and a wide patch would crowd a tile's banks.
  if (has_long_code(sweep.before) || std::holds_alternative<Convolution>(sweep.core))
    columns = std::min(columns, 8);
  int rows = std::holds_alternative<Histogram>(sweep.core) ? 2 : sweep.rows_per_step();
  // Reads of a source are single samples, so neighbouring threads stay close; a tall patch shares them.
  for (const Op& op : sweep.before) {
    const auto* arithmetic = std::get_if<Arithmetic>(&op.code);
    if (arithmetic == nullptr || (op.sources.empty() && arithmetic->rows == 0)) continue;
    columns = 4;
    if (std::holds_alternative<std::monostate>(sweep.core)) rows = std::max(rows, arithmetic->rows);
  }
  // Down a turned picture lie the neighbours in memory.
  return {columns, rows, sweep.is_strided() ? 2 : 32};
}

PassSource write_pass(const Pass& pass) { return Writer(pass).take(); }

}  // namespace framefuse
