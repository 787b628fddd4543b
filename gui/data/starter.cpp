#include "gui/data/starter.hpp"

#include <bit>

#include "base/text.hpp"
#include "editing/editor_section.hpp"
#include "editing/node_edits.hpp"
#include "editing/relocate.hpp"
#include "editing/wiring.hpp"
#include "formats/samples/data_recipe.hpp"
#include "formats/sounds/wav.hpp"

namespace ganglion::gui {
namespace {

constexpr std::int64_t most_likely_classes = 20;
constexpr std::int64_t starter_batch = 32;

std::string add_named_node(editing::Draft& draft, const std::string& level, const std::string& name,
                           const std::string& type, const NodeSettings& settings) {
  std::string node = editing::add_node(draft, level, *find_type(draft.registry(), type));
  if (!draft.graph().by_address.contains(editing::address_in(level, name)))
    node = editing::rename_node(draft, node, name);
  draft.set_moves({});  // it has nothing to take along
  for (const auto& [key, text] : settings) editing::set_property(draft, fmt::format("{}.{}", node, key), text);
  return node;
}

void prepare_rows(editing::Draft& draft, const NetworkPlan& plan) {
  const auto offer = [&](const std::string& key, const std::string& text) {
    if (!draft.node(plan.dataset).properties.was_given(key))
      editing::set_property(draft, plan.dataset + "." + key, text);
  };
  if (!draft.node(plan.dataset).properties.was_given("scale")) offer("standardize", "true");
  if (!plan.picks_a_class) offer("standardize_targets", "true");
  if (!plan.has_test_rows && plan.rows >= 10) offer("held_out", "0.2");
  offer("batch", std::to_string(std::clamp<std::int64_t>(plan.rows / 2, 1, starter_batch)));
}

void plot_the_loss(editing::Draft& draft, const std::string& loss) {
  yaml::Value& observers = draft.editor_section().map_at("observers", false);
  if (observers.entries.empty()) observers.flow = false;
  yaml::Value& plot = observers.set(observers.find("Loss") == nullptr ? "Loss" : loss, yaml::Value::map(true));
  plot.set("kind", yaml::Value::scalar("plot"));
  plot.set("blocks", editing::list_of({loss + ".value"}));
  plot.set("smoothing", yaml::Value::scalar("0.9"));
}

// About 40 epochs, in round hundreds.
std::int64_t steps_for_rows(std::int64_t rows) {
  return 100 * std::clamp<std::int64_t>(40 * rows / starter_batch / 100, 3, 200);
}

// The Dataset refuses a folder whose sounds differ in it, and says what is wrong with one that has none.
int sample_rate_in(const std::filesystem::path& folder) {
  constexpr int usual_rate = 16'000;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator each(folder, error), end; !error && each != end;
       each.increment(error)) {
    try {
      if (std::error_code ignored; each->is_regular_file(ignored)) return read_wav(each->path()).sample_rate;
    } catch (const InputError&) {
      // Other files may lie among the sounds.
    }
  }
  return usual_rate;
}

}  // namespace

std::string names_text(const std::vector<std::string>& names) {
  if (names.empty()) return "";
  const bool is_plain = names.size() == 1 && yaml::to_flow_text(yaml::Value::scalar(names[0])) == names[0];
  return is_plain ? names[0] : yaml::to_flow_text(editing::list_of(names));
}

const SurveyedColumn* likely_target(const TableSurvey& table) {
  const SurveyedColumn* last = nullptr;
  for (const SurveyedColumn& column : table.columns) {
    if (!column.is_usable() || !column.may_be_target()) continue;
    if (is_in(name_key(column.key), {"target", "label", "class"})) return &column;
    last = &column;
  }
  return last;
}

bool looks_like_classes(const SurveyedColumn& column, std::int64_t rows) {
  const std::int64_t count = std::ssize(column.classes);
  return column.has_words || (count > 1 && column.kind == SurveyedColumn::Kind::maybe_identifiers) ||
         (count > 1 && count <= std::clamp<std::int64_t>(rows / 10, 2, most_likely_classes));
}

NodeSettings table_settings(const TableSurvey& table, const SurveyedColumn* target, bool as_classes) {
  NodeSettings settings;
  if (target != nullptr) settings.emplace_back("target_column", names_text({target->key}));
  if (target != nullptr && as_classes && !target->has_words)
    settings.emplace_back("classes", names_text(target->classes));
  std::vector<std::string> skipped;
  bool lacks_values = false;
  for (const SurveyedColumn& column : table.columns) {
    const bool is_used = column.is_usable() || &column == target;
    if (!is_used) skipped.push_back(column.key);
    lacks_values = lacks_values || (is_used && column.missing > 0);
  }
  if (!skipped.empty()) settings.emplace_back("skip_columns", names_text(skipped));
  if (lacks_values) settings.emplace_back("missing", "mean");
  return settings;
}

NodeSettings sound_settings(const std::filesystem::path& folder) {
  // Windows of at least 25 ms every 10 ms, as is usual for speech. Low rates have too few frequencies for bands.
  const unsigned rate = std::max(sample_rate_in(folder), 400);
  NodeSettings settings{{"fft_size", std::to_string(std::bit_ceil(rate / 40))}, {"hop", std::to_string(rate / 100)}};
  if (rate >= 8000) settings.emplace_back("mel_bands", "40");
  return settings;
}

std::string add_dataset(editing::Draft& draft, const std::filesystem::path& file, const NodeSettings& settings) {
  const std::filesystem::path folder = std::filesystem::absolute(draft.project().path()).parent_path();
  NodeSettings all{{"file", editing::path_from(folder, file).string()}};
  all.insert(all.end(), settings.begin(), settings.end());
  return add_named_node(draft, "", "data", "Dataset", all);
}

std::optional<NetworkPlan> plan_network(const editing::Revision& revision, const std::string& dataset) {
  const Model& model = *revision.model;
  const Block* features = model.find_block(dataset + ".features");
  const Block* targets = model.find_block(dataset + ".targets");
  if (!is_dataset(revision.find_node(dataset)) || features == nullptr || targets == nullptr) return std::nullopt;
  const NodeId id = model.graph.by_address.at(dataset);
  const auto reads_it = [&](const std::optional<Wire>& wire) { return wire && wire->source == id; };
  const auto is_fed = [&](const Node& node) { return std::ranges::any_of(node.inputs, reads_it); };
  const Shape& shape = features->shape;
  using enum NetworkPlan::Input;
  const bool has_images = shape.size() == 4 && std::min(shape[2], shape[3]) >= 4;
  const NetworkPlan::Input input = has_sounds(model, dataset) ? sounds : has_images ? images : rows;
  if (!model.nodes[id].built || model.graph.nodes[id].parent != root_node ||
      std::ranges::any_of(model.graph.nodes, is_fed) || targets->shape.size() != 2 ||
      (shape.size() != 2 && input == rows))
    return std::nullopt;

  const DataSource& source = *model.nodes[id].source;
  NetworkPlan plan{dataset, input, false, targets->shape[1], source.rows, source.test_rows > 0};
  // An array's labels have no names. A table's numbers are classes only if `classes` says so.
  const bool has_labels = source.recipe->table_width == 0 && plan.outputs == 1 && targets->range &&
                          targets->range->holds_indices(most_likely_classes) && targets->range->least == 0;
  plan.picks_a_class = targets->classes || has_labels;
  if (plan.picks_a_class)
    plan.outputs =
        targets->classes ? std::ssize(*targets->classes) : static_cast<std::int64_t>(targets->range->most) + 1;
  return plan.picks_a_class && plan.outputs < 2 ? std::nullopt : std::optional(plan);
}

void add_network(editing::Draft& draft, const NetworkPlan& plan) {
  if (draft.graph().nodes.size() == 2)
    editing::set_property(draft, ".steps", std::to_string(steps_for_rows(plan.rows)));
  prepare_rows(draft, plan);
  const bool takes_images = plan.input == NetworkPlan::Input::images;
  const std::string network =
      add_named_node(draft, "", "net", "Network", {{"optimizer", "adam"}, {"rate", takes_images ? "0.001" : "0.003"}});
  std::string source = plan.dataset + ".features";
  const auto add = [&](const std::string& name, const std::string& type, const NodeSettings& settings) {
    const std::string node = add_named_node(draft, network, name, type, settings);
    editing::connect(draft, std::exchange(source, node + ".output"), {node, 0});
    return node;
  };
  for (int stage = 1; stage <= 2 && takes_images; ++stage) {
    add(fmt::format("conv{}", stage), "Convolution",
        {{"filters", std::to_string(16 * stage)}, {"size", "3"}, {"padding", "1"}, {"activation", "relu"}});
    add(fmt::format("pool{}", stage), "Pooling", {{"size", "2"}});
  }
  if (plan.input == NetworkPlan::Input::sounds) {
    editing::set_property(draft, network + ".clip_norm", "1");
    add("cell", "GRU", {{"cells", "64"}});
    editing::connect(draft, plan.dataset + ".lengths", {add("last", "LastStep", {}), 1});
  } else {
    add("hidden", "Dense", {{"units", "64"}, {"activation", "relu"}});
  }
  add("out", "Dense", {{"units", std::to_string(plan.outputs)}});
  const std::string loss = add("loss", "Loss", {{"kind", plan.picks_a_class ? "softmax_cross_entropy" : "squared"}});
  editing::connect(draft, plan.dataset + ".targets", {loss, 1});
  plot_the_loss(draft, loss);
  draft.settle();
}

}  // namespace ganglion::gui
