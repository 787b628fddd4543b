// A dot for each spike, by step and neuron, above the rate of each population. Spikes that share a pixel deepen it.
#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "base/text.hpp"
#include "formats/spikes/spike_log.hpp"
#include "gui/observers/axes.hpp"
#include "gui/theme.hpp"
#include "gui/words.hpp"

namespace ganglion::gui {
namespace {

struct Population {
  std::int32_t first;
  std::int32_t end;
  int number;  // among all, which gives its colour
};

// The part of a history that the settings ask for.
struct SpikeWindow {
  const live::SpikeHistory& history;
  std::int64_t first_step;
  std::int64_t steps;
  std::int32_t row_start = 0;
  std::int32_t first = 0;
  std::int32_t neurons = 0;
  std::vector<Population> populations;  // cut to the neurons that are shown
  std::optional<double> seconds_of_a_step;

  // Calls `visit(step, neuron)`, both counted from the window's first.
  template <class Visit>
  void visit(const Visit& visit) const {
    history.visit_from(first_step, [&, start = row_start + first](std::int64_t step, std::int32_t index) {
      if (index >= start && index - start < neurons) visit(step - first_step, index - start);
    });
  }
};

// A FiringRate that reads the block knows the time of a step and the populations.
const Properties* properties_with(const Sight& sight, const std::string& name) {
  if (sight.options().has(name)) return &sight.options();
  const Graph& graph = sight.model->graph;
  for (const Node& node : graph.nodes) {
    if (!node.valid || node.type == nullptr || node.type->name != "FiringRate" || !node.properties.has(name)) continue;
    const std::optional<Wire>& wire = node.inputs.at(0);
    if (wire && graph.nodes[wire->source].address + "." + wire->block == sight.observer.blocks[0])
      return &node.properties;
  }
  return nullptr;
}

SpikeWindow window_of(const Sight& sight) {
  const live::SpikeHistory& history = *sight.spikes();
  const Properties& options = sight.options();
  const std::int64_t first_step = std::max(history.first_step(), history.last_step() - options.integer("last") + 1);
  SpikeWindow window{history, first_step, history.last_step() - first_step + 1};
  const std::int32_t all = neurons_in_a_row(history.shape());
  const auto rows = static_cast<int>(element_count(history.shape()) / all);
  window.row_start = std::min(options.integer("row"), rows - 1) * all;
  window.first = std::min(options.integer("first"), all - 1);
  window.neurons = std::min(all - window.first, options.has("neurons") ? options.integer("neurons") : all);
  if (const Properties* source = properties_with(sight, "dt")) window.seconds_of_a_step = source->precise_number("dt");

  const Properties* source = properties_with(sight, "sizes");
  Shape sizes = source != nullptr ? source->sizes("sizes") : Shape{};
  sizes.push_back(all);  // whatever they leave over
  std::int64_t start = -window.first;
  for (int number = 0; number < std::ssize(sizes); start += sizes[number++]) {
    const auto cut = [&](std::int64_t place) {
      return static_cast<int>(std::clamp<std::int64_t>(place, 0, window.neurons));
    };
    if (cut(start) < cut(start + sizes[number]))
      window.populations.push_back({cut(start), cut(start + sizes[number]), number});
  }
  return window;
}

// The counts in a grid of pixels, and in each population's stretches of time. Those keep their steps as the window
// moves on, so that the curves do not flicker.
struct SpikeCounts {
  int columns;
  int rows;
  std::vector<std::int32_t> cells;
  std::int64_t stretch_length;
  std::int64_t lead;  // steps of the first stretch that lie before the window
  std::vector<std::vector<std::int32_t>> stretches;
};

SpikeCounts count_spikes(const SpikeWindow& window, QSizeF pixels) {
  constexpr double pixels_of_a_stretch = 3;
  SpikeCounts counts{static_cast<int>(std::clamp(pixels.width(), 1.0, static_cast<double>(window.steps))),
                     static_cast<int>(std::clamp(pixels.height(), 1.0, static_cast<double>(window.neurons)))};
  counts.cells.resize(counts.columns * counts.rows);
  counts.stretch_length = std::max<std::int64_t>(
      1, std::llround(pixels_of_a_stretch * static_cast<double>(window.steps) / std::max(pixels.width(), 1.0)));
  counts.lead = (window.first_step - 1) % counts.stretch_length;
  counts.stretches.assign(window.populations.size(),
                          std::vector<std::int32_t>(ceil_div(counts.lead + window.steps, counts.stretch_length)));
  const double rows_of_a_neuron = static_cast<double>(counts.rows) / window.neurons;
  std::int64_t last_step = -1;
  std::int64_t column = 0;
  std::int64_t stretch = 0;
  std::size_t population = 0;
  window.visit([&](std::int64_t step, std::int32_t neuron) {
    if (std::exchange(last_step, step) != step) {
      column = step * counts.columns / window.steps;
      stretch = (counts.lead + step) / counts.stretch_length;
      population = 0;
    }
    while (neuron >= window.populations[population].end) ++population;
    ++counts.cells[static_cast<int>((neuron + 0.5) * rows_of_a_neuron) * counts.columns + column];
    ++counts.stretches[population][stretch];
  });
  return counts;
}

// A burst of all neurons would leave everything else pale, so the fullest twentieth of the pixels are all alike.
int count_of_full_colour(const std::vector<std::int32_t>& cells) {
  std::vector<std::int32_t> hit;
  std::ranges::copy_if(cells, std::back_inserter(hit), [](std::int32_t count) { return count > 0; });
  if (hit.empty()) return 1;
  const auto chosen = hit.begin() + std::ssize(hit) * 19 / 20;
  std::ranges::nth_element(hit, chosen);
  return *chosen;
}

QImage raster_image(const SpikeWindow& window, const SpikeCounts& counts) {
  constexpr double palest = 0.2;  // at which a lone spike still shows
  const int full = count_of_full_colour(counts.cells);
  QImage image(counts.columns, counts.rows, QImage::Format_ARGB32);
  auto population = window.populations.begin();
  for (int row = 0; row < counts.rows; ++row) {
    while ((row + 0.5) * window.neurons / counts.rows >= population->end) ++population;
    const QRgb colour = theme().series(population->number).rgb();
    auto* pixels = reinterpret_cast<QRgb*>(image.scanLine(row));
    for (int column = 0; column < counts.columns; ++column) {
      const int count = counts.cells[row * counts.columns + column];
      const double alpha = count == 0 ? 0 : std::clamp(static_cast<double>(count) / full, palest, 1.0);
      pixels[column] = qRgba(qRed(colour), qGreen(colour), qBlue(colour), static_cast<int>(255 * alpha));
    }
  }
  return image;
}

double rate_of(const SpikeWindow& window, const Population& population, std::int64_t spikes, std::int64_t steps) {
  return static_cast<double>(spikes) / static_cast<double>(steps * (population.end - population.first)) /
         window.seconds_of_a_step.value_or(1);
}

// Of each population, as points of step and rate.
std::vector<QPolygonF> rate_curves(const SpikeWindow& window, const SpikeCounts& counts) {
  std::vector<QPolygonF> curves(window.populations.size());
  for (std::size_t population = 0; population < curves.size(); ++population) {
    for (std::int64_t stretch = 0; stretch < std::ssize(counts.stretches[population]); ++stretch) {
      const std::int64_t first = std::max<std::int64_t>(0, stretch * counts.stretch_length - counts.lead);
      const std::int64_t end = std::min(window.steps, (stretch + 1) * counts.stretch_length - counts.lead);
      curves[population].append(
          {static_cast<double>(window.first_step) + static_cast<double>(first + end - 1) / 2,
           rate_of(window, window.populations[population], counts.stretches[population][stretch], end - first)});
    }
  }
  return curves;
}

void paint_rates(QPainter& painter, const Chart& chart, const SpikeWindow& window,
                 const std::vector<QPolygonF>& curves) {
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  for (std::size_t population = curves.size(); population-- > 0;) {
    QPolygonF line;
    for (const QPointF& point : curves[population]) line.append({chart.x(point.x()), chart.y(point.y())});
    painter.setPen(QPen(theme().series(window.populations[population].number), 1));
    painter.drawPolyline(line);
  }
  painter.restore();
}

// Each population's mean rate in the window, in its colour. Returns what is left of the line.
QRectF paint_mean_rates(QPainter& painter, QRectF line, const SpikeWindow& window, const SpikeCounts& counts) {
  const QString unit = window.seconds_of_a_step ? "Hz" : "a step";
  const auto write = [&](const QString& text, const QColor& colour) {
    painter.setPen(colour);
    painter.drawText(line, Qt::AlignVCenter, text);
    line.setLeft(line.left() + painter.fontMetrics().horizontalAdvance(text) + 7);
  };
  for (std::size_t index = 0; index < window.populations.size(); ++index) {
    const std::vector<std::int32_t>& stretches = counts.stretches[index];
    const std::int64_t spikes = std::accumulate(stretches.begin(), stretches.end(), std::int64_t{0});
    const QString text = number_text(rate_of(window, window.populations[index], spikes, window.steps), 3);
    if (painter.fontMetrics().horizontalAdvance(text + "  " + unit) > line.width()) break;
    write(text, theme().series(window.populations[index].number));
  }
  write(unit, theme().faint);
  return line;
}

void paint_spikes(QPainter& painter, const Frame& frame, const Sight& sight) {
  constexpr double least_height_for_rates = 130;
  const SpikeWindow window = window_of(sight);
  QRectF room = frame.rect;
  const QRectF footer = frame.is_preview ? QRectF() : take_footer(room);
  const bool has_rates = !frame.is_preview && room.height() >= least_height_for_rates;
  const double border = has_rates ? std::round(room.top() + 0.68 * (room.height() - line_height)) : room.bottom();
  const auto first_step = static_cast<double>(window.first_step);
  const Axis steps{first_step - 0.5, first_step + static_cast<double>(window.steps) - 0.5, false, true};
  const Chart::Stacking stacking{.least_margin = 34, .labels_x = !has_rates};
  const Chart raster(painter, frame, QRectF(room.topLeft(), QPointF(room.right(), border)), steps,
                     {window.first + window.neurons - 0.5, window.first - 0.5, false, true}, stacking);
  const QRectF& area = raster.area();
  const SpikeCounts counts = count_spikes(window, area.size());
  painter.drawImage(area, raster_image(window, counts));
  if (frame.is_preview) return;

  if (has_rates) {
    const std::vector<QPolygonF> curves = rate_curves(window, counts);
    double highest = 0;
    for (const QPolygonF& curve : curves) highest = std::max(highest, curve.boundingRect().bottom());
    const Chart rates(painter, frame, QRectF(QPointF(room.left(), border + 4), room.bottomRight()), steps,
                      {0, highest > 0 ? 1.04 * highest : 1},
                      {.least_margin = area.left() - room.left() - Chart::gap, .labels_x = true});
    paint_rates(painter, rates, window, curves);
  }
  const QRectF rest = paint_mean_rates(painter, footer, window, counts);
  if (frame.cursor && area.contains(*frame.cursor)) {
    const auto neuron = static_cast<int>((frame.cursor->y() - area.top()) / area.height() * window.neurons);
    const std::int64_t step = std::llround(raster.value_at_x(frame.cursor->x()));
    return paint_remark(painter, rest,
                        qt(fmt::format("step {}: neuron {}", with_commas(std::min(step, window.history.last_step())),
                                       with_commas(window.first + std::min(neuron, window.neurons - 1)))),
                        true);
  }
  const std::int64_t spikes = std::accumulate(counts.cells.begin(), counts.cells.end(), std::int64_t{0});
  paint_remark(painter, rest, qt(counted(window.neurons, "neuron") + ", " + counted(spikes, "spike")), false);
}

std::string spikes_csv(const Sight& sight) {
  const SpikeWindow window = window_of(sight);
  std::string text = fmt::format("{}\n", SpikeLog::first_columns);
  window.visit([&](std::int64_t step, std::int32_t neuron) {
    fmt::format_to(std::back_inserter(text), "{},{}\n", window.first_step + step, window.first + neuron);
  });
  return text;
}

}  // namespace

ObserverKind spikes_observer() {
  using enum PropertyType;
  return {
      .name = "spikes",
      .title = "Spikes",
      .options = {{.name = "last",
                   .type = integer,
                   .help = "how many of the latest steps",
                   .fallback = "2000",
                   .least = 2,
                   .most = 1e6},
                  {.name = "first",
                   .type = integer,
                   .help = "the first neuron, from 0",
                   .fallback = "0",
                   .least = 0,
                   .most = largest_block},
                  {.name = "neurons",
                   .type = integer,
                   .help = "how many to show; by default all",
                   .least = 1,
                   .most = largest_block},
                  {.name = "row",
                   .type = integer,
                   .help = "which row of the batch, from 0",
                   .fallback = "0",
                   .least = 0,
                   .most = largest_block},
                  {.name = "sizes",
                   .type = sizes,
                   .help = "of consecutive populations; by default those of a FiringRate that reads the block",
                   .least = 1,
                   .most = largest_block},
                  {.name = "dt",
                   .type = number,
                   .help =
                       "the seconds of a step, for rates in Hz; by default that of a FiringRate that reads the block",
                   .least = 0,
                   .excludes_least = true}},
      .takes = Intake::spikes,
      .suits =
          [](const Block& block, const Model& /*model*/) {
            return block.type == ElementType::f32 && block.role != Role::weight && block.role != Role::delta &&
                   block.role != Role::constant && !block.on_demand;
          },
      .paint = paint_spikes,
      .csv = spikes_csv};
}

}  // namespace ganglion::gui
