#include "engine/runtime/task_metrics.hpp"

#include <algorithm>
#include <cmath>

#include "engine/model/upstream.hpp"
#include "engine/runtime/evaluation.hpp"

namespace ganglion {
namespace {

// RMSE, MAE and R², each for every output and then averaged over those.
class RegressionMetrics : public TaskMetrics {
 public:
  RegressionMetrics(int outputs, BlockRef deviation) : outputs_(outputs), deviation_(std::move(deviation)) {}

  std::vector<std::string> names() const override { return {"rmse", "mae", "r2"}; }

  void add(std::span<const float> predictions, std::span<const float> targets, std::size_t rows) override {
    for (std::size_t index = 0; index < rows * outputs_.size(); ++index) {
      const double target = targets[index];
      if (std::isnan(target)) continue;
      Sums& sums = outputs_[index % outputs_.size()];
      const double error = predictions[index] - target;
      sums.squared += error * error;
      sums.absolute += std::abs(error);
      // Welford's update, since targets may lie far from 0.
      const double distance = target - sums.mean;
      sums.mean += distance / ++sums.count;
      sums.spread += distance * (target - sums.mean);
    }
  }

  std::vector<double> values(Memory& memory) override {
    const Array deviations = deviation_ ? memory.read(deviation_.id()) : Array::of_floats({1}, std::vector{1.0F});
    const std::span<const float> scales = deviations.values<float>();
    std::vector<double> totals(3);
    double known = 0;
    for (std::size_t output = 0; output < outputs_.size(); ++output) {
      const Sums& sums = outputs_[output];
      if (sums.count == 0) continue;
      ++known;
      const double scale = scales[output * scales.size() / outputs_.size()];  // an image has one for each channel
      totals[0] += scale * std::sqrt(sums.squared / sums.count);
      totals[1] += scale * sums.absolute / sums.count;
      const double of_constant = sums.squared == 0 ? 1 : 0;
      totals[2] += sums.count < 2 ? NAN : sums.spread > 0 ? 1 - sums.squared / sums.spread : of_constant;
    }
    for (double& total : totals) total = known > 0 ? total / known : NAN;
    return totals;
  }

 private:
  struct Sums {
    double count = 0;
    double squared = 0;
    double absolute = 0;
    double mean = 0;
    double spread = 0;
  };

  std::vector<Sums> outputs_;
  BlockRef deviation_;  // empty unless the targets are standardized
};

// Of two classes they are the second's, and of more the plain mean over those that occur or are predicted.
class ClassMetrics : public TaskMetrics {
 public:
  ClassMetrics(int width, int target_width, bool has_auc)
      : width_(width), target_width_(target_width), has_auc_(has_auc), classes_(std::max(width, 2)) {}

  std::vector<std::string> names() const override {
    std::vector<std::string> all{"precision", "recall", "f1"};
    if (has_auc_) all.emplace_back("auc");
    return all;
  }

  void add(std::span<const float> predictions, std::span<const float> targets, std::size_t rows) override {
    for (std::size_t row = 0; row < rows; ++row) {
      const std::span<const float> target = targets.subspan(row * target_width_, target_width_);
      const std::span<const float> scores = predictions.subspan(row * width_, width_);
      const bool is_index = target_width_ != width_;
      if (std::isnan(target[0]) || (is_index && !(target[0] >= 0 && target[0] < static_cast<float>(width_)))) continue;
      const std::size_t truth = is_index ? static_cast<std::size_t>(target[0]) : likeliest_class(target);
      const std::size_t guess = likeliest_class(scores);
      ++classes_[truth].actual;
      ++classes_[guess].predicted;
      if (truth == guess) ++classes_[truth].hits;
      if (!has_auc_) continue;
      truths_.push_back(truth);
      scores_.insert(scores_.end(), scores.begin(), scores.end());
    }
  }

  std::vector<double> values(Memory& /*memory*/) override {
    const auto ratio = [](double part, double whole) { return whole > 0 ? part / whole : 0; };
    const bool is_binary = classes_.size() == 2;
    std::vector<double> totals(4);
    double counted = 0;
    double ranked = 0;
    for (std::size_t index = is_binary ? 1 : 0; index < classes_.size(); ++index) {
      const auto [actual, predicted, hits] = classes_[index];
      if (actual + predicted + (is_binary ? classes_[0].actual : 0) == 0) continue;
      ++counted;
      totals[0] += ratio(hits, predicted);
      totals[1] += ratio(hits, actual);
      totals[2] += ratio(2 * hits, actual + predicted);
      if (actual == 0 || actual >= static_cast<double>(truths_.size())) continue;
      ++ranked;
      totals[3] += area_under_curve(index);
    }
    for (std::size_t index = 0; index < totals.size(); ++index) {
      const double count = index < 3 ? counted : ranked;
      totals[index] = count > 0 ? totals[index] / count : NAN;
    }
    totals.resize(names().size());
    return totals;
  }

 private:
  struct Counts {
    double actual = 0;
    double predicted = 0;
    double hits = 0;
  };

  // The chance that a row of the class scores higher for it than a row of another does. A tie counts half.
  double area_under_curve(std::size_t wanted) const {
    std::vector<float> own;
    std::vector<float> others;
    for (std::size_t row = 0; row < truths_.size(); ++row) {
      const float score = scores_[row * width_ + std::min(wanted, width_ - 1)];
      if (std::isnan(score)) return NAN;
      (truths_[row] == wanted ? own : others).push_back(score);
    }
    std::ranges::sort(others);
    double wins = 0;
    for (const float score : own) {
      const auto [first, last] = std::equal_range(others.begin(), others.end(), score);
      wins += static_cast<double>(first - others.begin()) + static_cast<double>(last - first) / 2;
    }
    return wins / static_cast<double>(own.size()) / static_cast<double>(others.size());
  }

  std::size_t width_;
  std::size_t target_width_;
  bool has_auc_;
  std::vector<Counts> classes_;
  std::vector<std::size_t> truths_;
  std::vector<float> scores_;
};

std::string kind_of_loss(const Node& loss) {
  const Property* kind = find_named(loss.type->properties, "kind");
  return kind != nullptr && kind->type == PropertyType::choice ? kind->choices.at(loss.properties.integer("kind")) : "";
}

bool gives_text(const Model& model, NodeId source) {
  return model.find_block(model.graph.nodes[source].address + ".alphabet") != nullptr;
}

// The deviation that a source has divided this block by, or null.
const Block* deviation_of_targets(const Model& model, NodeId node, const std::string& block) {
  const bool is_targets = model.nodes[node].source && block == "targets";
  return is_targets ? model.find_block(model.graph.nodes[node].address + ".target_deviation") : nullptr;
}

// Targets that are computed from standardized ones have no units that could be told.
std::shared_ptr<TaskMetrics> regression_metrics_of(const Model& model, NodeId loss,
                                                   const PredictionAndTarget& predicts) {
  const int outputs = predicts.prediction.columns();
  // The loss may judge by a copy of what is wired, in which the padding is unknown.
  const Wire& target = *model.graph.nodes[loss].inputs[1];
  const std::string& address =
      model.blocks[model.block_at(model.graph.nodes[target.source].address + "." + target.block)].address;
  const NodeId owner = model.owner_of(address);
  if (const Block* deviation = deviation_of_targets(model, owner, address.substr(address.find('.') + 1))) {
    const bool lines_up = deviation->size() == 1 || predicts.target.columns() == outputs;
    return lines_up ? std::make_shared<RegressionMetrics>(outputs, model.ref(model.block_at(deviation->address)))
                    : nullptr;
  }
  for (const NodeId id : upstream_of(model.graph, {owner})) {
    for (const std::optional<Wire>& wire : model.graph.nodes[id].inputs) {
      if (wire && deviation_of_targets(model, wire->source, wire->block) != nullptr) return nullptr;
    }
  }
  return std::make_shared<RegressionMetrics>(outputs, BlockRef{});
}

bool is_score_named(const std::string& address, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, std::string_view(address).substr(address.rfind('.') + 1)) > 0;
}

}  // namespace

std::shared_ptr<TaskMetrics> task_metrics_of(const Model& model, NodeId loss, NodeId source) {
  const std::optional<PredictionAndTarget>& predicts = model.nodes[loss].measures.predicts;
  const std::string kind = kind_of_loss(model.graph.nodes[loss]);
  if (!predicts || kind == "gradient" || gives_text(model, source)) return nullptr;
  if (!predicts->picks_a_class)
    return kind == "squared" || kind == "huber" ? regression_metrics_of(model, loss, *predicts) : nullptr;
  constexpr double most_scores = 50e6;  // the AUC keeps all of them
  const DataSource& data = *model.nodes[source].source;
  const double scores = static_cast<double>(data.test_rows) / data.batch * predicts->prediction.size();
  return std::make_shared<ClassMetrics>(predicts->prediction.columns(),
                                        predicts->target.size() / predicts->prediction.rows(), scores <= most_scores);
}

bool has_perplexity(const Model& model, NodeId loss, NodeId source) {
  const std::optional<PredictionAndTarget>& predicts = model.nodes[loss].measures.predicts;
  const std::string kind = kind_of_loss(model.graph.nodes[loss]);
  return predicts && (kind == "cross_entropy" || kind == "softmax_cross_entropy") &&
         (gives_text(model, source) || predicts->prediction.rank() == 3);
}

bool is_task_metric(const std::string& address) {
  return is_score_named(address, {"rmse", "mae", "r2", "precision", "recall", "f1", "auc", "perplexity"});
}

bool is_more_better(const std::string& address) {
  return is_score_named(address, {"accuracy", "r2", "precision", "recall", "f1", "auc"});
}

}  // namespace ganglion
