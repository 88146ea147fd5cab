#include "kernels/cuda/pass_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "kernels/backend.hpp"
#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/pass_shape.hpp"
#include "kernels/plan/accesses.hpp"
#include "kernels/user/user_kernel.hpp"

namespace framefuse {
namespace {

using fmt::literals::operator""_a;

/// The struct through which the device's code knows `accesses`.
std::string planes_struct(const std::string& name, const Accesses& accesses, int reach = 0) {
  std::vector<std::string> layouts;
  bool in_storage = true;
  bool whole = true;
  for (const Access& access : accesses) {
    const Layout& l = access.layout;
    layouts.push_back(!access.used()
                          ? "{}"
                          : fmt::format("{{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}}}", l.bytes,
                                        l.plane, l.offset, l.step, l.maximum, l.shift, l.shift_x, l.shift_y,
                                        l.smooth_x, l.smooth_y, l.strided, l.mirrored));
    in_storage &= !access.used() || access.storage >= 0;
    whole &= !access.used() ||
             (access.reframings.empty() && access.pitch == float_pitch(access.size.width) && l.bytes == 4);
  }
  return fmt::format(
      "  struct {} {{\n"
      "    static constexpr Layouts layouts() {{ return {{{{{}}}}}; }}\n"
      "    static constexpr bool in_storage = {}, always_aligned = {};\n"
      "    static constexpr int reach = {};\n"
      "  }};\n",
      name, fmt::join(layouts, ", "), in_storage, in_storage && whole, reach);
}

/// The name of a function, and of its file in cuda/device.
std::string executor_of(const Sweep& sweep) {
  if (std::holds_alternative<Convolution>(sweep.core)) return "convolve";
  if (std::holds_alternative<Resampling>(sweep.core)) return "resample";
  if (std::holds_alternative<Histogram>(sweep.core)) return "histogram";
  return maps_bytes(sweep) ? "map_bytes" : "per_pixel";
}

constexpr auto kernel_form = R"(namespace framefuse::device {{
using Pass = PassArguments;
{structs}extern "C" __global__ void __launch_bounds__({threads}) pass(
    const __grid_constant__ FrameInfo frame,
    const __grid_constant__ Items<SweepArguments, {sweeps}> sweeps,
    const __grid_constant__ Items<const float*, {tables}> tables,
    const __grid_constant__ Items<Picture, {pictures}> pictures,
    const __grid_constant__ Items<Source::Samples, {sources}> sources,
    const __grid_constant__ Items<float, {values}> values) {{
  const Pass a{{frame, sweeps.at, tables.at, pictures.at, sources.at, values.at}};
  int row_block = blockIdx.y;
{body}}}
}}
)";

constexpr auto sweep_form = R"(struct Sweep{index} {{
  static constexpr int index = {index}, columns = {columns}, rows = {rows};
  static constexpr int threads = {threads}, threads_across = {threads_across};
  static constexpr ChannelSet core_channels = {core_channels};
  static constexpr bool clamps_sites = {clamps_sites};
{structs}  template <int Columns, int Rows>
  static __forceinline__ void prefetch(const Pass& a, int x, int y) {{
{prefetches}  }}
{functions}}};
)";

std::string on_each_pixel(const std::string& code) {
  if (code.empty()) return {};
  return "    each([&](float (&p)[4], const Site& site) __attribute__((always_inline)) {\n" + code +
         "    });\n";
}

class Writer {
 public:
  explicit Writer(const Pass& pass) : threads_(block_threads(pass)) {
    source_.kernels = kernels_of({&pass, 1});
    std::string& text = source_.text;
    std::string sweeps;
    std::string body;
    for (std::size_t index = 0; index < pass.sweeps.size(); ++index) {
      const std::string executor = executor_of(pass.sweeps[index]);
      text += fmt::format("#include \"kernels/cuda/device/{}.cuh\"\n", executor);
      sweeps += write(pass.sweeps[index], index);
      body += fmt::format(
          "  if (row_block < a.sweeps[{0}].block_rows) {{\n"
          "    if (blockIdx.x < a.sweeps[{0}].block_columns) {1}<Sweep{0}>(a, row_block);\n"
          "    return;\n"
          "  }}\n"
          "  row_block -= a.sweeps[{0}].block_rows;\n",
          index, executor);
    }
    text += "namespace framefuse::scalar::gpu {\n#include \"kernels/filters/common.hpp\"\n";
    filters_.erase("common");
    for (const std::string& filter : filters_)
      text += fmt::format("#include \"kernels/filters/{}.hpp\"\n", filter);
    text += "}\n";
    if (!source_.kernels.empty()) text += "#include \"kernels/portable/kernel_api.hpp\"\n";
    for (std::size_t index = 0; index < source_.kernels.size(); ++index) {
      text += kernel_source(*source_.kernels[index], static_cast<int>(index));
    }
    text += fmt::format(kernel_form, "structs"_a = sweeps, "threads"_a = threads_,
                        "sweeps"_a = pass.sweeps.size(), "tables"_a = source_.tables.size(),
                        "pictures"_a = pictures_, "sources"_a = source_.sources.size(),
                        "values"_a = source_.values.size(), "body"_a = body);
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
    return "scalar::gpu::" + name;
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

  /// Has the next source loaded into registers. Returns its values around a pixel.
  std::string add_window(const SourceRef& source, int reach) {
    const std::size_t number = source_.sources.size();
    structs_ += planes_struct(fmt::format("Source{}", number), {source.access}, reach);
    windows_ += fmt::format(
        "    const Window<Source{0}, Columns, Rows> w{0}(a.sources[{0}], each.x, each.y);\n", number);
    prefetches_ +=
        fmt::format("    device::prefetch<Source{0}, Columns, Rows>(&a.sources[{0}].view, x, y);\n", number);
    return fmt::format("w{}.near(site.patch_column, site.patch_row)", number);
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
      const std::string near =
          source.bytes != 0 && has_windows(*sweep_, op) ? add_window(reference, arithmetic.reach) : "{}";
      sources += fmt::format("{{a.sources + {}, {}, {}, {}, {}, {}, {}}}, ", source_.sources.size(),
                             source.bytes, source.step, source.shift_x, source.shift_y, source.aligned, near);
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
    std::string body;
    std::string run;
    for (const Op& op : ops) {
      const std::size_t values = source_.values.size();
      const std::string code = std::visit([&](const auto& kind) { return this->write(op, kind); }, op.code);
      const auto* arithmetic = std::get_if<Arithmetic>(&op.code);
      if (arithmetic == nullptr || arithmetic->often_one < 0) {
        run += code;
        continue;
      }
      // The compiler drops from each copy what the value rules out.
      body += on_each_pixel(std::exchange(run, ""));
      body += fmt::format("    if (a.values[{0}] != 1) {{\n{1}    }} else {{\n{1}    }}\n",
                          values + arithmetic->often_one, on_each_pixel(code));
    }
    return fmt::format(
        "  template <bool Clamped, int Columns, int Rows>\n"
        "  static __forceinline__ void {}(const Pass& a, const EachPixel<Clamped, Columns, Rows>& each) {{\n"
        "{}{}{}  }}\n",
        name, std::exchange(windows_, ""), body, on_each_pixel(run));
  }

  std::string write(const Sweep& sweep, std::size_t index) {
    sweep_ = &sweep;
    const PatchShape shape = patch_shape(sweep);
    structs_ = planes_struct("Loads", sweep.loads) + planes_struct("Stores", sweep.stores);
    prefetches_ = "    device::prefetch<Loads, Columns, Rows>(a.sweeps[index].loads, x, y);\n";
    std::string functions = write("before", sweep.before);
    functions += write("after", sweep.after);
    if (const auto* histogram = std::get_if<Histogram>(&sweep.core)) {
      functions += fmt::format(
          "  static constexpr int bins = {};\n"
          "  static constexpr bool counts_codes = {};\n"
          "  template <class Team>\n"
          "  static __forceinline__ void reduce(const Pass& a, Team& team, const unsigned* counts, "
          "float* table) {{\n"
          "    {}::reduce(team, counts, bins, table, {});\n  }}\n",
          histogram->bins, counts_codes(sweep), use(histogram->name), pass_values(histogram->values));
    }
    return fmt::format(sweep_form, "index"_a = index, "columns"_a = shape.columns, "rows"_a = shape.rows,
                       "threads"_a = threads_, "threads_across"_a = shape.threads_across,
                       "core_channels"_a = sweep.core_channels, "clamps_sites"_a = clamps_sites(sweep),
                       "structs"_a = structs_, "prefetches"_a = prefetches_, "functions"_a = functions);
  }

  int threads_;
  PassSource source_;
  std::set<std::string> filters_;
  std::size_t pictures_ = 0;

  // Of the sweep that is being written.
  const Sweep* sweep_ = nullptr;
  std::string structs_;
  std::string prefetches_;
  std::string windows_;
};

}  // namespace

PassSource write_pass(const Pass& pass) { return Writer(pass).take(); }

}  // namespace framefuse
