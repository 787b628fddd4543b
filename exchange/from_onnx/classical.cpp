// The operators of the domain ai.onnx.ml in which scikit-learn's scalers and linear models are written.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.hpp"
#include "exchange/from_onnx/operation.hpp"

namespace ganglion::exchange {
namespace {

using Op = const Operation&;

// These operators take whole numbers too, and give floats.
Value features_of(Op op) {
  Value input = op.input(0);
  if (input.constant) refuse("Ganglion cannot work it out from a constant");
  if (input.rank() != 1 && input.rank() != 2) refuse("it takes rows of features, not {}", shape_text(input.shape));
  input.require_within_sample(input.rank() - 1);
  input.kind = onnx::Kind::real;
  input.type = ElementType::f32;
  return input;
}

Value for_each_feature(Op op, const std::string& attribute, const std::vector<double>& fallback) {
  const std::vector<double> values = op.get(attribute, fallback);
  if (values.size() != 1 && std::ssize(values) != features_of(op).shape.back())
    refuse("its '{}' needs one value, or one for each feature", attribute);
  return Value::of({std::ssize(values)}, values);
}

Value scaler(Op op) {
  return combined(op.blueprint, "scaled", "({0} - {1}) * {2}",
                  {features_of(op), for_each_feature(op, "offset", {0}), for_each_feature(op, "scale", {1})});
}

Value imputer(Op op) {
  const double missing = op.number("replaced_value_float", 0);
  const std::string test = std::isnan(missing) ? "isnan({0})" : "{0} == " + number_text(missing);
  return combined(op.blueprint, "imputed", "where(" + test + ", {1}, {0})",
                  {op.wire(0), for_each_feature(op, "imputed_value_floats", {})});
}

Value binarizer(Op op) {
  return combined(op.blueprint, "binary", "{0} > {1}", {op.wire(0), Value::of({}, {op.number("threshold", 0)})});
}

Value normalizer(Op op) {
  Value input = features_of(op);
  const std::string norm = op.text("norm", "MAX");
  if (norm != "MAX" && norm != "L1" && norm != "L2") refuse("there is no norm {}", quoted_start(norm));
  // Probabilities have this norm already, and a loss can then find their logits.
  const yaml::Value* before = op.blueprint.settings_of(input.source.name, "Activation");
  if (norm == "L1" && before != nullptr && before->find("activation")->text == "softmax" &&
      input.source.sample.back() == input.shape.back())
    return input;
  const Value size = norm == "L1" ? reduced(op.blueprint, "sum", op.run("Abs", {input}), {-1})
                                  : reduced(op.blueprint, norm == "L2" ? "norm" : "max", input, {-1});
  return combined(op.blueprint, "normalized", "{0} / where({1} == 0, 1, {1})", {input, size});
}

Value linear_scores(Op op, std::int64_t count) {
  const Value features = features_of(op);
  const std::int64_t width = features.shape.back();
  const auto weights = op.get<std::vector<double>>("coefficients", {});
  const auto bias = op.get<std::vector<double>>("intercepts", {});
  if (count < 1 || std::ssize(weights) / width != count || std::ssize(weights) % width != 0 ||
      (!bias.empty() && std::ssize(bias) != count))
    refuse("it needs a row of {} coefficients and an intercept for each of its {} results", width, count);
  std::vector<Value> inputs{features.rank() == 1 ? with_axes(features, {0}) : features,
                            Value::of({count, width}, weights)};
  if (!bias.empty()) inputs.push_back(Value::of({count}, bias));
  return op.run("Gemm", inputs, {{"transB", std::int64_t{1}}});
}

[[noreturn]] void refuse_transform(const std::string& transform) {
  refuse("Ganglion has no counterpart of its post_transform {}", quoted_start(transform));
}

Value linear_regressor(Op op) {
  if (const std::string transform = op.text("post_transform", "NONE"); transform != "NONE") refuse_transform(transform);
  return linear_scores(op, op.integer("targets", 1));
}

// The entry of a stored list at each of the indices, which come from the data.
Value looked_up(Op op, const Value& list, Value indices) {
  std::vector<double> places(list.size());
  std::iota(places.begin(), places.end(), 0);
  const auto is_inexact = [](double label) { return std::abs(label) > 0x1p24; };
  if (list.kind == onnx::Kind::whole && std::ranges::any_of(*list.constant, is_inexact))
    refuse("its labels have more digits than a float holds");
  const bool is_known_to_fit = op.blueprint.settings_of(indices.source.name, "Reduce") != nullptr;
  if (*list.constant == places && is_known_to_fit) {
    indices.kind = list.kind;
    indices.type = list.type;
    return indices;
  }
  Value found = op.run("Gather", {list, indices});
  if (list.kind != onnx::Kind::real) op.blueprint.freeze(found.source.name);
  return found;
}

std::vector<Value> linear_classifier(Op op) {
  const Value labels =
      op.has("classlabels_strings")
          ? numbers_for_classes(op.blueprint, op.get<std::vector<std::string>>("classlabels_strings", {}))
          : Value::of_integers(op.get<Shape>("classlabels_ints", {}));
  Value scores = linear_scores(op, labels.size());
  scores.has_one_reader = false;
  const Value best = op.run("ArgMax", {scores}, {{"axis", std::int64_t{1}}, {"keepdims", std::int64_t{0}}});
  const std::string transform = op.text("post_transform", "NONE");
  if (labels.size() < 2) refuse("it needs two classes or more");
  if (transform != "NONE" && transform != "SOFTMAX" && transform != "LOGISTIC") refuse_transform(transform);
  if (transform != "NONE") scores = op.run(transform == "SOFTMAX" ? "Softmax" : "Sigmoid", {scores});
  return {looked_up(op, labels, best), scores};
}

// It picks along the last axis, and makes a row of what it picks from a list.
Value feature_extractor(Op op) {
  const Value& whole = op.input(0);
  const Value indices = op.run("Reshape", {op.input(1), Value::of_integers({-1})});
  if (!indices.constant && (!whole.constant || whole.rank() != 1))
    refuse("Ganglion looks up indices from the data only in a stored list");
  const Value picked = indices.constant ? op.run("Gather", {whole, indices}, {{"axis", std::int64_t{-1}}})
                                        : looked_up(op, whole, indices);
  return whole.rank() == 1 ? with_axes(picked, {0}) : picked;
}

// A map from each class to its score stays a row of scores, in the order of the classes.
Value zip_map(Op op) {
  Value scores = features_of(op);
  scores.kind = onnx::Kind::other;
  return scores;
}

}  // namespace

Value numbers_for_classes(Blueprint& blueprint, const std::vector<std::string>& names) {
  std::vector<std::string> quoted;
  std::ranges::transform(names, std::back_inserter(quoted), [](const std::string& name) { return quoted_start(name); });
  blueprint.warn(fmt::format("the classes {} become numbers, counted from 0 in this order", list_text(quoted)));
  Shape places(names.size());
  std::iota(places.begin(), places.end(), 0);
  Value numbers = Value::of_integers(places);
  numbers.kind = onnx::Kind::other;
  return numbers;
}

Translators ml_operators() {
  return {{"ai.onnx.ml.Scaler", single(scaler)},
          {"ai.onnx.ml.Imputer", single(imputer)},
          {"ai.onnx.ml.Binarizer", single(binarizer)},
          {"ai.onnx.ml.Normalizer", single(normalizer)},
          {"ai.onnx.ml.LinearRegressor", single(linear_regressor)},
          {"ai.onnx.ml.LinearClassifier", linear_classifier},
          {"ai.onnx.ml.ArrayFeatureExtractor", single(feature_extractor)},
          {"ai.onnx.ml.ZipMap", single(zip_map)}};
}

}  // namespace ganglion::exchange
