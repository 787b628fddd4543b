#include "exchange/from_onnx/attention_fusion.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "exchange/from_onnx/attention_masks.hpp"

namespace ganglion::exchange {
namespace {

// The node that a wire's values were moved from, each value's place there, and what they were multiplied by since.
struct Origin {
  const Blueprint::Part* part = nullptr;
  std::vector<std::int64_t> places;
  double factor = 1;
};

// The queries, the keys or the values, as some units of a Dense.
struct HeadProjection {
  std::string layer;
  Source input;
  std::vector<std::int64_t> units;  // for each feature of each head
  double factor = 1;
};

struct FoundAttention {
  std::array<HeadProjection, 3> projections;
  std::int64_t heads = 0;
  Masking masking;
};

bool is_plain_dense(const Blueprint::Part* part) {
  return part != nullptr && part->type == "Dense" && part->settings.find("activation") == nullptr &&
         part->input_samples.size() == 1 && part->input_samples[0].size() == 2;
}

// The number of matrices in each factor, or 0 if it is no product or broadcasts.
std::int64_t matrices_in(const Blueprint::Part* product) {
  if (product == nullptr || product->type != "MatMul") return 0;
  const Shape stack(product->input_samples[0].begin(), product->input_samples[0].end() - 2);
  return std::equal(stack.begin(), stack.end(), product->input_samples[1].begin()) ? element_count(stack) : 0;
}

// Goes back from one Dense, as the last of an attention's four.
class AttentionSearch {
 public:
  explicit AttentionSearch(Blueprint& blueprint) : blueprint_(blueprint) {}

  // The nodes that the attention would replace.
  const std::set<std::string>& inner_nodes() const { return inner_; }

  std::optional<FoundAttention> ending_in(const Blueprint::Part& last) {
    if (!is_plain_dense(&last)) return std::nullopt;
    const std::int64_t width = last.input_samples[0][1];
    if (units_of(last) != width) return std::nullopt;
    const Origin mixed = origin_of(last, 0);
    sizes_ = {matrices_in(mixed.part), last.input_samples[0][0], 0};
    if (sizes_.heads == 0) return std::nullopt;
    sizes_.keys = mixed.part->input_samples[0].back();
    head_ = mixed.part->input_samples[1].back();
    if (sizes_.heads * head_ != width || element_count(mixed.part->input_samples[0]) != sizes_.count())
      return std::nullopt;
    for (std::int64_t at = 0; at < std::ssize(mixed.places); ++at) {
      if (mixed.places[at] != (at % width / head_ * sizes_.queries + at / width) * head_ + at % head_)
        return std::nullopt;
    }

    const Blueprint::Part* scores = scores_of(softmax_of(mixed.part->inputs[0]));
    if (matrices_in(scores) != sizes_.heads || scores->input_samples[0].back() != head_ ||
        scores->input_samples[1].back() != sizes_.keys ||
        element_count(scores->input_samples[0]) != sizes_.queries * width)
      return std::nullopt;
    std::optional<HeadProjection> queries = projection(origin_of(*scores, 0), sizes_.queries, false);
    const std::optional<HeadProjection> keys = projection(origin_of(*scores, 1), sizes_.keys, true);
    std::optional<HeadProjection> values = projection(origin_of(*mixed.part, 1), sizes_.keys, false);
    if (!queries || !keys || !values ||
        before_reshapes(blueprint_, keys->input.name) != before_reshapes(blueprint_, values->input.name))
      return std::nullopt;

    // Another scale than the Attention's own becomes a part of the weights.
    FoundAttention found{{*queries, *keys, *values}, sizes_.heads, masking_};
    found.projections[0].factor *= std::exchange(found.projections[1].factor, 1) * scale_ * std::sqrt(head_);
    found.projections[2].factor *= mixed.factor;
    return found;
  }

 private:
  static std::int64_t units_of(const Blueprint::Part& dense) { return std::stoll(dense.settings.find("units")->text); }

  // Notes the Reshapes on the way.
  const Blueprint::Part* enter(const std::string& wire) {
    const Blueprint::Part* part = blueprint_.find(wire);
    for (; part != nullptr; part = blueprint_.find(part->inputs[0])) {
      inner_.insert(part->name);
      if (part->type != "Reshape") break;
    }
    return part;
  }

  Origin origin_of(const Blueprint::Part& reader, std::size_t port) {
    Origin origin{enter(reader.inputs[port]), all_places(element_count(reader.input_samples[port]))};
    for (; origin.part != nullptr; origin.part = enter(origin.part->inputs[0])) {
      const std::optional<Formula> formula = formula_of(*origin.part);
      const std::optional<double> factor = formula ? factor_of(*formula) : std::nullopt;
      origin.factor *= factor.value_or(1);
      if (!factor && !follow_move(*origin.part, origin.places)) break;
    }
    return origin;
  }

  // PyTorch turns the NaN of a query that sees no key into zeros. No mask that we take leaves such a query.
  const Blueprint::Part* softmax_of(const std::string& shares) {
    const auto has_formula = [](const Blueprint::Part* part, const char* text) {
      return part != nullptr && part->type == "Expression" && part->settings.find("formula")->text == text;
    };
    const Blueprint::Part* part = enter(shares);
    if (has_formula(part, "where(x, 0, y)")) {
      const Blueprint::Part* test = enter(part->inputs[0]);
      const bool is_same_shape = part->input_samples[0] == part->input_samples[1];
      part = enter(part->inputs[1]);
      if (!is_same_shape || !has_formula(test, "isnan(x)") || enter(test->inputs[0]) != part) return nullptr;
    }
    const bool is_softmax = part != nullptr && part->type == "Activation" &&
                            part->settings.find("activation")->text == "softmax" && part->sample.back() == sizes_.keys;
    return is_softmax ? part : nullptr;
  }

  // The node before all scales and masks.
  const Blueprint::Part* scores_of(const Blueprint::Part* softmax) {
    const Blueprint::Part* part = softmax != nullptr ? enter(softmax->inputs[0]) : nullptr;
    while (part != nullptr) {
      const std::optional<Formula> formula = formula_of(*part);
      if (!formula) break;
      if (const std::optional<double> factor = factor_of(*formula)) {
        scale_ *= *factor;
        part = enter(part->inputs[0]);
        continue;
      }
      const std::optional<MaskedScores> masked = as_masking(blueprint_, *part, sizes_, scale_);
      if (!masked || (!masked->masking.flags.name.empty() && !masking_.flags.name.empty())) return nullptr;
      const bool is_causal = masking_.is_causal || masked->masking.is_causal;
      if (!masked->masking.flags.name.empty()) masking_ = masked->masking;
      masking_.is_causal = is_causal;
      part = enter(part->inputs[masked->port]);
    }
    return part;
  }

  // The values are [heads, steps, head], or [heads, head, steps] if `has_time_last`.
  std::optional<HeadProjection> projection(const Origin& origin, std::int64_t steps, bool has_time_last) const {
    const std::int64_t width = sizes_.heads * head_;
    if (!is_plain_dense(origin.part) || origin.part->input_samples[0] != Shape{steps, width}) return std::nullopt;
    const std::int64_t units = units_of(*origin.part);
    HeadProjection found{origin.part->name, {origin.part->inputs[0], {steps, width}}, {}, origin.factor};
    for (std::int64_t feature = 0; feature < width; ++feature) {
      const auto place_at = [&](std::int64_t step) {
        return origin.places[has_time_last ? feature * steps + step
                                           : (feature / head_ * steps + step) * head_ + feature % head_];
      };
      for (std::int64_t step = 0; step < steps; ++step) {
        if (place_at(step) != step * units + place_at(0) % units) return std::nullopt;
      }
      found.units.push_back(place_at(0));
    }
    return found;
  }

  Blueprint& blueprint_;
  std::set<std::string> inner_;
  ScoreSizes sizes_{};
  std::int64_t head_ = 0;
  double scale_ = 1;
  Masking masking_;
};

// A layer without a bias gives zeros.
void append_units(Blueprint& blueprint, const HeadProjection& projection, const char* block, std::int64_t width,
                  std::vector<float>& all) {
  // The usual scale is not quite undone, since the model has rounded it.
  const double factor = std::abs(projection.factor - 1) < 1e-6 ? 1 : projection.factor;
  const std::map<std::string, Array>& own = blueprint.weights_of(projection.layer);
  if (!own.contains(block)) return all.resize(all.size() + projection.units.size() * width);
  for (const std::int64_t unit : projection.units) {
    for (const float weight : own.at(block).values<float>().subspan(unit * width, width))
      all.push_back(static_cast<float>(weight * factor));
  }
}

// The last Dense becomes the Attention, so that its readers stay wired.
void become_attention(Blueprint& blueprint, const std::string& node, const FoundAttention& found,
                      const std::string& length) {
  const Source& input = found.projections[0].input;
  const Source& context = found.projections[1].input;
  const std::int64_t width = input.sample[1];
  const HeadProjection output{node, {}, all_places(width)};
  std::map<std::string, Array> weights;
  for (const auto& [block, row] : {std::pair{"weights", Shape{width}}, std::pair{"bias", Shape{}}}) {
    const auto gather = [&, block = block, row = row](const char* side, std::span<const HeadProjection> projections) {
      std::vector<float> values;
      for (const HeadProjection& each : projections) append_units(blueprint, each, block, element_count(row), values);
      Shape shape = row;
      shape.insert(shape.begin(), std::ssize(projections) * width);
      weights[fmt::format("{}_{}", side, block)] = Array::of_floats(shape, values);
    };
    gather("input", found.projections);
    gather("output", {&output, 1});
  }
  blueprint.weights_of(node) = std::move(weights);

  Blueprint::Part part{node, "Attention", {input.name}, yaml::Value::map(true)};
  part.input_names = {"input"};
  const auto wire = [&](const char* port, const std::string& source) {
    part.input_names.emplace_back(port);
    part.inputs.push_back(source);
  };
  if (before_reshapes(blueprint, context.name) != before_reshapes(blueprint, input.name)) wire("context", context.name);
  if (!length.empty()) wire("length", length);
  if (part.inputs.size() == 1) part.input_names.clear();
  blueprint.part(node) = std::move(part);
  blueprint.set(node, {"heads", found.heads});
  if (found.masking.is_causal) blueprint.set(node, {"causal", "true"});
}

// The length that stands for one mask. An Assert runs neither in an evaluation nor in an exported model, so a row
// whose mask is no length is also made NaN, once on each way through the network.
struct MaskLength {
  std::string node;
  std::set<std::string> spoilt;  // the nodes that such a NaN reaches

  void spoil(Blueprint& blueprint, FoundAttention& found, const std::string& attention) {
    Source& input = found.projections[0].input;
    Source& context = found.projections[1].input;
    const bool is_its_own = before_reshapes(blueprint, context.name) == before_reshapes(blueprint, input.name);
    if (!spoilt.contains(context.name))
      context = blueprint.formula("checked", "x * y", {context, {node + ".sound", {1, 1}}}, context.sample);
    if (is_its_own) input = context;
    spoilt.insert(attention);
  }
};

}  // namespace

void fuse_attention(Blueprint& blueprint) {
  const std::vector<Blueprint::Part> parts = blueprint.needed_parts();
  std::map<std::string, std::vector<std::string>> readers;
  for (const Source& result : blueprint.results()) readers[result.name].emplace_back();
  for (const Blueprint::Part& part : parts) {
    for (const std::string& input : part.inputs) readers[input].push_back(part.name);
  }
  std::map<std::pair<std::string, bool>, MaskLength> lengths;
  for (const Blueprint::Part& last : parts) {
    for (auto& entry : lengths) {
      std::set<std::string>& spoilt = entry.second.spoilt;
      if (std::ranges::any_of(last.inputs, [&](const std::string& input) { return spoilt.contains(input); }))
        spoilt.insert(last.name);
    }
    AttentionSearch search(blueprint);
    std::optional<FoundAttention> found = search.ending_in(last);
    // If something else reads its insides, they would stay, and their weights would learn apart from its own.
    const auto is_private = [&](const std::string& node) {
      return std::ranges::all_of(readers[node], [&](const std::string& reader) {
        return reader == last.name || search.inner_nodes().contains(reader);
      });
    };
    if (!found || !std::ranges::all_of(search.inner_nodes(), is_private)) continue;
    MaskLength& length = lengths[{found->masking.flags.name, found->masking.flags_hide}];
    if (!found->masking.flags.name.empty()) {
      if (length.node.empty()) length.node = add_length(blueprint, found->masking);
      length.spoil(blueprint, *found, last.name);
    }
    become_attention(blueprint, last.name, *found, length.node);
  }
  for (const Blueprint::Part& part : parts) {
    if (blueprint.part(part.name).type == "Attention") blueprint.rename(part.name, "attention");
  }
}

}  // namespace ganglion::exchange
