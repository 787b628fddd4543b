#include "gui/observers/observer.hpp"

#include "base/text.hpp"
#include "editing/editor_section.hpp"
#include "gui/observers/plot_curves.hpp"
#include "gui/theme.hpp"
#include "gui/words.hpp"
#include "live/connection_picture.hpp"

namespace ganglion::gui {
namespace {

void check_indices(const Shape& indices, const Block& block) {
  if (indices.size() > live::History::most_curves)
    refuse("'indices' can have at most {} numbers", live::History::most_curves);
  if (const std::int64_t last = std::ranges::max(indices); last >= block.size())
    refuse("'{}' has {}, so it has no index {}", block.address, counted(block.size(), "value"), last);
}

void read_into(Observer& observer, const yaml::Value& description, const Model& model) {
  const yaml::Value* name = description.find("kind");
  const std::string typed = name != nullptr ? name->text : "";
  const ObserverKind* kind = observer.kind = find_named(observer_kinds(), typed);
  if (kind == nullptr) refuse("unknown kind of observer '{}'.{}", typed, suggest(typed, names_of(observer_kinds())));
  observer.blocks = observer.written = editing::words_of(description.find("blocks"));
  for (const Property& option : kind->options) {
    if (const yaml::Value* value = description.find(option.name)) {
      observer.options.set(option.name, option.parse(*value), true, 0);
    } else if (!option.fallback.empty()) {
      observer.options.set(option.name, option.parse(yaml::Value::scalar(option.fallback)), false, 0);
    }
  }
  if (observer.blocks.size() < kind->least_blocks) refuse("it needs a block under 'blocks'");
  if (observer.blocks.size() > kind->most_blocks)
    refuse("this kind shows at most {}", counted(static_cast<std::int64_t>(kind->most_blocks), "block"));
  for (std::string& address : observer.blocks) {
    const auto node = model.graph.by_address.find(editing::node_of(address));
    if (node != model.graph.by_address.end() && !model.nodes[node->second].built)
      refuse("it waits for the problems at or before '{}' to be mended", node->first);
    const Block& block = model.blocks[model.block_at(address)];
    const bool is_asked = kind->complete == nullptr || &address == observer.blocks.data();
    if (is_asked && !kind->suits(block, model)) refuse("this kind of observer cannot show '{}'", address);
    if (live::is_too_large_to_observe(block))
      refuse("'{}' is too large to show; observe '{}.matrix' instead", address, editing::node_of(block.address));
    if (kind->complete == nullptr && observer.options.has("indices"))
      check_indices(observer.options.sizes("indices"), block);
    address = block.address;  // a group's output is a block of one of its nodes
  }
  if (kind->complete != nullptr) kind->complete(observer, model);
}

}  // namespace

const std::vector<ObserverKind>& observer_kinds() {
  static const std::vector<ObserverKind> kinds{
      keys_observer(),    drawing_observer(), picture_observer(), connections_observer(), plot_observer(),
      image_observer(),   matrix_observer(),  raster_observer(),  spikes_observer(),      histogram_observer(),
      scatter_observer(), bars_observer(),    text_observer()};
  return kinds;
}

Observer read_observer(const yaml::Value& description, const Model& model) {
  Observer observer;
  try {
    read_into(observer, description, model);
  } catch (const InputError& error) {
    observer.problem = error.what();
  }
  return observer;
}

yaml::Value describe_observer(const ObserverKind& kind, const std::vector<std::string>& blocks) {
  yaml::Value description = yaml::Value::map(true);
  description.set("kind", yaml::Value::scalar(kind.name));
  if (!blocks.empty()) description.set("blocks", editing::list_of(blocks));
  return description;
}

Observer preview_of(const std::string& block, const Model& model) {
  const Block* found = nullptr;
  try {
    found = &model.blocks[model.block_at(block)];
  } catch (const InputError&) {
    // The observer reports it.
  }
  const auto suits = [&](const char* kind) { return find_named(observer_kinds(), kind)->suits(*found, model); };
  const char* kind = found == nullptr || found->size() == 1 ? "plot"
                     : suits("picture")                     ? "picture"
                     : suits("connections")                 ? "connections"
                                                            : "image";
  return read_observer(describe_observer(*find_named(observer_kinds(), kind), {block}), model);
}

Intake Observer::intake() const {
  if (kind->takes != Intake::points) return kind->takes;
  return options.has("last") ? Intake::every_step : Intake::latest_values;
}

live::Watch Sight::watch(bool is_preview) const {
  live::Watch watch = observer.watch();
  if (observer.kind != nullptr && observer.kind->pictured != nullptr && observer.problem.empty())
    watch.pictured[observer.blocks[0]] = observer.kind->pictured(*this, is_preview);
  return watch;
}

live::Watch Observer::watch() const {
  live::Watch watch;
  if (kind == nullptr) return watch;
  for (const std::string& address : blocks) {
    switch (intake()) {
      case Intake::points:
      case Intake::latest_values: watch.blocks.insert(address); break;
      case Intake::spikes:
        if (options.has("last")) watch.spikes[address] = options.integer("last");
        break;
      case Intake::every_step:
        if (options.has("indices")) {
          for (const std::int64_t index : options.sizes("indices")) watch.single_values.emplace(address, index);
        } else if (options.has("values")) {
          watch.histories[address] = options.integer("values");
        }
    }
  }
  return watch;
}

std::vector<std::string> Observer::names_in(const std::vector<std::string>& addresses) const {
  if (!options.has("indices")) return addresses;
  std::vector<std::string> names;
  for (const std::string& address : addresses) {
    for (const std::int64_t index : options.sizes("indices")) names.push_back(live::name_of_value(address, index));
  }
  return names;
}

const Array* Sight::values() const {
  const auto found = observer.blocks.empty() ? snapshot->blocks.end() : snapshot->blocks.find(observer.blocks[0]);
  return found != snapshot->blocks.end() ? &found->second : nullptr;
}

const live::SpikeHistory* Sight::spikes() const {
  const auto found = snapshot->spikes.find(observer.blocks[0]);
  return found != snapshot->spikes.end() ? &found->second : nullptr;
}

const live::History* Sight::history(const std::string& name) const {
  const auto found = snapshot->histories.find(name);
  return found != snapshot->histories.end() && found->second.steps() > 0 ? &found->second : nullptr;
}

QString Sight::why_blank() const {
  if (!observer.problem.empty()) return sentence(observer.problem);
  if (observer.blocks.empty()) return snapshot->printed.empty() ? "Nothing has been printed yet" : "";
  const Intake takes = observer.intake();
  if (takes == Intake::every_step)
    return history(observer.history_names()[0]) == nullptr && !plot::has_curves(*this) ? "Run or step to record" : "";
  if (takes == Intake::spikes) {
    if (spikes() == nullptr) return "Run or step to record";
    return spikes()->is_spoiled() ? sentence("'" + observer.blocks[0] + "' holds values other than 0 and 1") : "";
  }
  const Block& block = *model->find_block(observer.blocks[0]);
  const bool is_computed = block.role != Role::constant && !block.is_carried();
  if (is_computed && snapshot->steps == 0 && snapshot->next_task == 0) return "Run or step to compute it";
  if (values() == nullptr && snapshot->timeline.shown != 0) return "This state does not hold it. Step to compute it.";
  return values() == nullptr ? "No values yet" : "";
}

void paint_sight(QPainter& painter, const Frame& frame, const Sight& sight) {
  painter.save();
  painter.setClipRect(frame.rect, Qt::IntersectClip);
  painter.setFont(drawing_font(11));
  painter.setPen(theme().faint);
  if (const QString why = sight.why_blank(); why.isEmpty()) {
    sight.observer.kind->paint(painter, frame, sight);
  } else {
    painter.setFont(drawing_font(frame.is_preview ? 11 : 13));
    painter.drawText(frame.rect.adjusted(8, 0, -8, 0), Qt::AlignCenter | Qt::TextWordWrap,
                     frame.is_preview && !sight.observer.problem.empty() ? "No values yet" : why);
  }
  painter.restore();
}

double value_at(const Array& values, std::int64_t index) {
  switch (values.type) {
    case ElementType::u8: return values.values<std::uint8_t>()[index];
    case ElementType::i32: return values.values<std::int32_t>()[index];
    case ElementType::i64: return static_cast<double>(values.values<std::int64_t>()[index]);
    default: return values.values<float>()[index];
  }
}

std::string value_text(const Array& values, std::int64_t index) {
  if (values.type == ElementType::i64) return std::to_string(values.values<std::int64_t>()[index]);
  return values.type == ElementType::f32 ? fmt::format("{}", values.values<float>()[index])
                                         : fmt::format("{}", value_at(values, index));
}

QString index_text(const Shape& shape, std::int64_t index) {
  Shape place(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) place[axis] = index % shape[axis];
  return qt(shape_text(place));
}

std::string values_as_csv(const Sight& sight) {
  const Array& values = *sight.values();
  const std::int64_t count = element_count(values.shape);
  const std::int64_t columns = values.shape.empty() ? 1 : values.shape.back();
  std::string text;
  for (std::int64_t index = 0; index < count; ++index)
    text += value_text(values, index) + ((index + 1) % columns == 0 ? '\n' : ',');
  return text;
}

}  // namespace ganglion::gui
