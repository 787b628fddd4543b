// The kinds of observer. Each is a few functions of a snapshot, so that docks, previews and exports share them.
#pragma once

#include <QPainter>
#include <optional>

#include "engine/model/model.hpp"
#include "live/snapshot.hpp"

namespace ganglion::gui {

struct ObserverKind;
enum class Intake;

// An entry under `editor.observers`, checked.
struct Observer {
  const ObserverKind* kind = nullptr;
  std::vector<std::string> blocks;
  std::vector<std::string> written;  // the same as the user names them, perhaps as outputs of a group
  Properties options;
  std::string problem;  // why it cannot be shown

  Intake intake() const;
  live::Watch watch() const;

  // In a snapshot: one for each block, or else for each of the `indices` in each block.
  std::vector<std::string> history_names() const { return names_in(blocks); }
  std::vector<std::string> history_labels() const { return names_in(written); }

 private:
  std::vector<std::string> names_in(const std::vector<std::string>& addresses) const;
};

// What an observer has to show at one moment.
struct Sight {
  Observer observer;
  std::shared_ptr<const Model> model;
  std::shared_ptr<const live::Snapshot> snapshot;

  const Properties& options() const { return observer.options; }

  // Of the first block. Null until they have arrived.
  const Array* values() const;
  const live::SpikeHistory* spikes() const;

  // Null until a step is recorded.
  const live::History* history(const std::string& name) const;

  live::Watch watch(bool is_preview) const;

  // Empty if it can be shown.
  QString why_blank() const;
};

struct Frame {
  QRectF rect;
  bool is_preview = false;  // too small for axes and legends
  std::optional<QPointF> cursor;
};

class ObserverWidget;

// What the run must gather of an observer's blocks.
enum class Intake {
  latest_values,
  every_step,  // the first `values`, or those at `indices`
  spikes,      // of the `last` steps
  points,      // the latest values, or with `last` every step of the two at `indices`
};

struct ObserverKind {
  std::string name;
  QString title;
  std::vector<Property> options;
  Intake takes = Intake::latest_values;
  std::size_t least_blocks = 1;
  std::size_t most_blocks = 1;
  bool (*suits)(const Block& block, const Model& model);
  // For a kind whose blocks play different parts, so that `suits` is asked only of the first. Throws an InputError.
  void (*complete)(Observer& observer, const Model& model) = nullptr;
  void (*paint)(QPainter& painter, const Frame& frame, const Sight& sight) = nullptr;
  ObserverWidget* (*make_widget)() = nullptr;  // for a kind that does not paint, or takes the mouse
  std::string (*csv)(const Sight& sight);
  // For a kind that shows values only as colours: which ones.
  live::ValueSpan (*pictured)(const Sight& sight, bool is_preview) = nullptr;
};

const std::vector<ObserverKind>& observer_kinds();

ObserverKind plot_observer();
ObserverKind image_observer();
ObserverKind picture_observer();
ObserverKind matrix_observer();
ObserverKind raster_observer();
ObserverKind spikes_observer();
ObserverKind connections_observer();
ObserverKind histogram_observer();
ObserverKind text_observer();
ObserverKind scatter_observer();
ObserverKind bars_observer();
ObserverKind keys_observer();
ObserverKind drawing_observer();

Observer read_observer(const yaml::Value& description, const Model& model);
yaml::Value describe_observer(const ObserverKind& kind, const std::vector<std::string>& blocks);

// What a node shows of a block.
Observer preview_of(const std::string& block, const Model& model);

// Or else says why there is nothing to see.
void paint_sight(QPainter& painter, const Frame& frame, const Sight& sight);

// Whether it has the shape [copies, 1 or 3, height, width].
bool holds_pictures(const Block& block);
QImage first_picture(const Array& pictures, const Properties& colour_options);

// Exact for every type that a block can have.
double value_at(const Array& values, std::int64_t index);
std::string value_text(const Array& values, std::int64_t index);

// "[2, 0, 5]"
QString index_text(const Shape& shape, std::int64_t index);

// A line for each row of the last axis.
std::string values_as_csv(const Sight& sight);

}  // namespace ganglion::gui
