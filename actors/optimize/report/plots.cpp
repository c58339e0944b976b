#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <troupe/actors/optimize/report/plots.hpp>
#include <troupe/base/text.hpp>

namespace troupe::optimize::report {
namespace {

constexpr int width = 540;
constexpr int height = 330;
constexpr int left = 76;
constexpr int right = width - 20;
constexpr int top = 12;
constexpr int bottom = height - 48;

/// From values to pixels.
class Scale {
 public:
  static Scale of_metric(const std::vector<double>& values, double from, double to) {
    const auto [least, most] = std::ranges::minmax(values);
    // A few slow trials would otherwise press all the others into one line.
    return {least, most, least > 0 && most / least >= 50, 0, from, to};
  }
  static Scale of_counts(double least, double most) { return {least, most, false, 1, left, right}; }

  double operator()(double value) const {
    return from_ + (to_ - from_) * (place(value) - low_) / (high_ - low_);
  }
  bool shows(double value) const { return place(value) >= low_ && place(value) <= high_; }
  bool is_logarithmic() const { return logarithmic_; }

  std::vector<double> ticks() const {
    std::vector<double> all;
    if (logarithmic_) {
      const int stride = 1 + static_cast<int>((high_ - low_) / 7);
      for (auto power = static_cast<int>(std::floor(low_)); power <= high_; power += stride) {
        all.push_back(std::pow(10.0, power));
        if (high_ - low_ < 3.5) all.push_back(3 * all.back());
      }
    } else {
      const double rough = std::max((high_ - low_) / 6 * shrink, least_step_);
      const double decade = std::pow(10.0, std::floor(std::log10(rough)));
      const double step = decade * (rough <= decade       ? 1
                                    : rough <= 2 * decade ? 2
                                    : rough <= 5 * decade ? 5
                                                          : 10);
      for (int i = 0; i < 8; ++i) all.push_back((std::ceil(low_ / step * shrink) + i) * step);
    }
    std::erase_if(all, [&](double tick) { return !shows(tick); });
    return all;
  }

 private:
  /// Keeps the difference of any two doubles finite.
  static constexpr double shrink = 4;

  Scale(double least, double most, bool logarithmic, double least_step, double from, double to)
      : logarithmic_(logarithmic), least_step_(least_step), from_(from), to_(to) {
    const double span = place(most) - place(least);
    const double size = std::abs(place(most));
    const double margin = span > size * 1e-9 && span > 1e-300 ? span * 0.06
                          : size > 1e-290                     ? size * 0.1
                                                              : 0.25;
    low_ = place(least) - margin;
    high_ = place(most) + margin;
  }

  double place(double value) const { return logarithmic_ ? std::log10(value) : value / shrink; }

  bool logarithmic_;
  double least_step_;
  double from_;
  double to_;
  double low_ = 0;
  double high_ = 1;
};

std::string shortened(std::string_view name) {
  const auto start = truncate_utf8(name, 28);
  return escape_html(start) + (start.size() < name.size() ? "…" : "");
}

std::string axis_title(const search::Metric& metric, const Scale& scale) {
  std::vector<std::string_view> notes;
  if (metric.optimize) notes.emplace_back(metric.minimize ? "less is better" : "more is better");
  if (scale.is_logarithmic()) notes.emplace_back("log");
  return shortened(metric.name) + (notes.empty() ? "" : fmt::format(" ({})", fmt::join(notes, ", ")));
}

std::string line(std::string_view style, double x1, double y1, double x2, double y2) {
  return fmt::format(R"(<path class="{}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", style, x1, y1, x2, y2);
}

std::string tick_label(double tick) { return fmt::format("{:.{}g}", tick, std::abs(tick) < 1e7 ? 9 : 5); }

std::string frame(const Scale& x, const Scale& y, std::string_view x_title, std::string_view y_title) {
  std::string out;
  for (const double tick : x.ticks()) {
    out += line("grid", x(tick), top, x(tick), bottom);
    out += fmt::format(R"(<text x="{:.1f}" y="{}">{}</text>)", x(tick), bottom + 17, tick_label(tick));
  }
  for (const double tick : y.ticks()) {
    out += line("grid", left, y(tick), right, y(tick));
    out += fmt::format(R"(<text class="end" x="{}" y="{:.1f}">{}</text>)", left - 6, y(tick) + 4,
                       tick_label(tick));
  }
  out += fmt::format(R"(<path class="axis" d="M{} {}V{}H{}"/>)", left, top, bottom, right);
  out += fmt::format(R"(<text x="{}" y="{}">{}</text>)", (left + right) / 2, height - 8, x_title);
  return out + fmt::format(R"svg(<text transform="rotate(-90)" x="{}" y="13">{}</text>)svg",
                           -(top + bottom) / 2, y_title);
}

std::string bounds(const search::Metric& metric, const Scale& scale, bool upright) {
  std::string out;
  for (const auto bound : {metric.min, metric.max}) {
    if (!bound || !scale.shows(*bound)) continue;
    const double at = scale(*bound);
    out += upright ? line("bound", at, top, at, bottom) : line("bound", left, at, right, at);
  }
  return out;
}

/// Shapes differ as well as colours. Each is a link to the trial's line in the table.
std::string mark(const Row& row, double x, double y, std::string_view details) {
  const auto [style, shape] = row.trial->baseline ? std::pair("baseline", "m0-7 7 7-7 7-7-7z")
                              : row.best          ? std::pair("best", "m-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0")
                              : row.acceptable    ? std::pair("trial", "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0")
                                                  : std::pair("failed", "m-3.5-3.5 7 7m0-7-7 7");
  return fmt::format(
             R"(<a href="#trial-{0}"><path class="{1}" d="M{2:.1f} {3:.1f}{4}"><title>Trial {0}: {5}</title></path></a>)",
             row.trial->number, style, x, y, shape, details) +
         '\n';
}

std::string labelled(const search::Metric& metric, double value) {
  return fmt::format("{} {}", shortened(metric.name), rounded(value));
}

std::string figure(const std::string& caption, const std::string& drawing) {
  return fmt::format(
      "<figure><figcaption>{0}</figcaption><svg viewBox=\"0 0 {1} {2}\" "
      "aria-label=\"{0}\">\n{3}</svg></figure>\n",
      escape_html(caption), width, height, drawing);
}

std::string steps(const std::vector<std::pair<double, double>>& corners) {
  if (corners.empty()) return {};
  auto path = fmt::format("M{:.1f} {:.1f}", corners.front().first, corners.front().second);
  for (const auto& [x, y] : corners) path += fmt::format("H{:.1f}V{:.1f}", x, y);
  return fmt::format(R"(<path class="front" d="{}"/>)", path);
}

}  // namespace

std::string escape_html(std::string_view text) {
  std::string out;
  for (const char byte : text) {
    const bool is_markup = std::string_view("<>&\"'").contains(byte);
    out += is_markup ? fmt::format("&#{};", int{byte}) : std::string(1, byte >= 0 && byte < ' ' ? ' ' : byte);
  }
  return out;
}

std::string progress_plot(const Summary& summary, const search::Metric& metric) {
  std::vector<double> values;
  for (const auto& row : summary.rows) {
    if (const auto value = row.value(metric)) values.push_back(*value);
  }
  if (values.empty()) return {};
  const auto number = [](const Row& row) { return static_cast<double>(row.trial->number); };
  const auto x = Scale::of_counts(number(summary.rows.front()), number(summary.rows.back()));
  const auto y = Scale::of_metric(values, bottom, top);
  auto drawing = frame(x, y, "trial", axis_title(metric, y)) + bounds(metric, y, false);
  if (const auto* baseline = summary.baseline(); baseline != nullptr && baseline->value(metric)) {
    drawing += line("level", left, y(*baseline->value(metric)), right, y(*baseline->value(metric)));
  }
  std::string marks;
  std::vector<std::pair<double, double>> records;
  std::optional<double> best;
  for (const auto& row : summary.rows) {
    const auto value = row.value(metric);
    if (value) marks += mark(row, x(number(row)), y(*value), labelled(metric, *value));
    if (!value && row.state() == "failed")
      marks += mark(row, x(number(row)), bottom, "failed, with no value");
    if (!metric.optimize || !row.acceptable ||
        (best && (metric.minimize ? *value >= *best : *value <= *best)))
      continue;
    best = value;
    records.emplace_back(x(number(row)), y(*best));
  }
  if (best) records.emplace_back(x(number(summary.rows.back())), y(*best));
  return figure(metric.name, drawing + steps(records) + marks);
}

std::string trade_off_plot(const Summary& summary, const search::Metric& across, const search::Metric& up) {
  std::vector<const Row*> rows;
  std::vector<double> xs;
  std::vector<double> ys;
  for (const auto& row : summary.rows) {
    if (!row.value(across) || !row.value(up)) continue;
    rows.push_back(&row);
    xs.push_back(*row.value(across));
    ys.push_back(*row.value(up));
  }
  if (rows.empty()) return {};
  const auto x = Scale::of_metric(xs, left, right);
  const auto y = Scale::of_metric(ys, bottom, top);
  std::string marks;
  std::string marks_on_top;
  std::vector<std::pair<double, double>> front;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    (rows[i]->best || rows[i]->trial->baseline ? marks_on_top : marks) +=
        mark(*rows[i], x(xs[i]), y(ys[i]), labelled(across, xs[i]) + ", " + labelled(up, ys[i]));
    // With more objectives, the front is no line in this plane.
    if (rows[i]->best && summary.objectives.size() == 2) front.emplace_back(x(xs[i]), y(ys[i]));
  }
  std::ranges::sort(front);
  if (!across.minimize) std::ranges::reverse(front);
  return figure(up.name + " against " + across.name, frame(x, y, axis_title(across, x), axis_title(up, y)) +
                                                         bounds(across, x, true) + bounds(up, y, false) +
                                                         steps(front) + marks + marks_on_top);
}

}  // namespace troupe::optimize::report
