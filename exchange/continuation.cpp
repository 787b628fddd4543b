#include "exchange/continuation.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/runtime/test_pass.hpp"
#include "kernels/core/philox.hpp"

namespace ganglion::exchange {
namespace {

struct Foretelling {
  std::string text;    // the node
  std::string answer;  // the probabilities of the next character
};

Foretelling find_foretelling(const Model& model, const std::optional<std::string>& named) {
  std::vector<Foretelling> found;
  for (const BlockId id : predictions_of(model)) {
    const PredictionAndTarget& predicts = *model.nodes[model.owner_of(id)].measures.predicts;
    const std::string& text = node_of(model, predicts.target.id()).address;
    const Block* alphabet = model.find_block(text + ".alphabet");
    if (alphabet == nullptr || model.blocks[predicts.target.id()].address != text + ".targets" ||
        !predicts.picks_a_class || predicts.prediction.columns() != alphabet->size())
      continue;
    if (!named || model.block_at(*named) == id) found.push_back({text, model.blocks[id].address});
  }
  if (found.empty())
    refuse("a prompt needs the prediction of a Loss that holds a score for each symbol against the targets of a Text");
  if (found.size() > 1) refuse("say with --print which loss's prediction is to write, such as {}", found[0].answer);
  return found[0];
}

Model model_without_batches(Project& project, const Registry& registry, const std::string& text) {
  project.set(text + ".tasks.next_batch", "false");
  Project single = project;
  single.set(text + ".batch", "1");
  Diagnostics ignored("");
  Model model = build_model(single, registry, ignored);
  // A node that states the batch keeps it, and then all rows get the same characters.
  if (ignored.has_errors()) return build_model(project, registry, ignored);
  project = std::move(single);
  return model;
}

std::vector<std::size_t> encode_prompt(const std::string& prompt, std::span<const float> alphabet) {
  std::vector<std::size_t> codes;
  for (const char32_t character : characters_of(prompt)) {
    const auto found = std::ranges::find(alphabet, static_cast<float>(character));
    if (found == alphabet.end())
      refuse("the prompt has '{}', which the text that was learned lacks", printable(utf8_of(character)));
    codes.push_back(found - alphabet.begin());
  }
  if (codes.empty()) refuse("the prompt needs at least one character");
  return codes;
}

// `lot` lies between 0 and 1.
std::size_t draw_symbol(std::span<const float> probabilities, double temperature, double lot) {
  const auto best = std::ranges::max_element(probabilities);
  if (!std::ranges::all_of(probabilities, [](float value) { return std::isfinite(value) && value >= 0; }) || *best == 0)
    refuse("the prediction holds no probabilities to draw a character from");
  if (temperature == 0) return best - probabilities.begin();
  std::vector<double> sums;
  sums.reserve(probabilities.size());
  for (const double probability : probabilities)
    sums.push_back((sums.empty() ? 0 : sums.back()) + std::pow(probability / *best, 1 / temperature));
  return std::ranges::upper_bound(sums, lot * sums.back()) - sums.begin();
}

// Shows the model some characters, and gives its probabilities for the one after them.
class TextReader {
 public:
  TextReader(Simulation& simulation, const Foretelling& names, const Dependencies& dependencies)
      : memory_(simulation.memory()),
        codes_(simulation.model().ref(simulation.model().block_at(names.text + ".codes"))),
        features_(simulation.model().ref(simulation.model().block_at(names.text + ".features"))),
        answer_(simulation.model().ref(simulation.model().block_at(names.answer))),
        pass_(simulation.model(), simulation.backend(), memory_, {codes_, features_, answer_}) {
    // Windows overlap, so each must start afresh. Single characters are remembered only by the state.
    for (const BlockId id : dependencies.blocks) {
      if (window() > 1 && simulation.model().blocks[id].role == Role::state) cleared_.push_back(id);
    }
  }

  std::size_t window() const { return codes_.length(1); }

  // At most a window of them. What follows them there cannot matter to a model that foretells.
  std::vector<float> read(std::span<const std::size_t> shown) {
    const std::size_t symbols = answer_.columns();
    Array codes = Array::zeros(ElementType::f32, codes_.shape());
    Array features = Array::zeros(ElementType::f32, features_.shape());
    for (std::size_t place = 0; place < codes.values<float>().size(); ++place) {
      const std::size_t code = shown[std::min(place % window(), shown.size() - 1)];
      codes.values<float>()[place] = static_cast<float>(code);
      features.values<float>()[place * symbols + code] = 1;
    }
    memory_.write(codes_.id(), codes);
    memory_.write(features_.id(), features);
    for (const BlockId id : cleared_) memory_.reset(id);
    pass_.step();
    const Array answer = memory_.read(answer_.id());
    const std::span<const float> last = answer.values<float>().subspan((shown.size() - 1) * symbols, symbols);
    return {last.begin(), last.end()};
  }

 private:
  Memory& memory_;
  BlockRef codes_;
  BlockRef features_;
  BlockRef answer_;
  TestPass pass_;
  std::vector<BlockId> cleared_;
};

Dependencies dependencies_on_text(const Model& model, const Foretelling& names) {
  const BlockId answer = model.block_at(names.answer);
  Dependencies dependencies = dependencies_of(model, std::vector{answer});
  for (const BlockId id : dependencies.inputs) {
    const std::string& address = model.blocks[id].address;
    if (address != names.text + ".codes" && address != names.text + ".features")
      refuse("'{}' depends on '{}', and a prompt gives only characters", names.answer, address);
  }
  if (model.may_be_skipped(model.owner_of(answer)) || model.runs_of_a_step(model.owner_of(answer)) > 1)
    refuse("'{}' stands in an If or a Loop, so it does not come once for each character", names.answer);
  return dependencies;
}

}  // namespace

std::string continue_text(Project project, const Registry& registry, Diagnostics& diagnostics,
                          const PredictionRequest& request, const Continuation& wanted) {
  Model model = build_model(project, registry, diagnostics);
  if (diagnostics.has_errors()) refuse("the project has {}", counted(diagnostics.count(Severity::error), "error"));
  const Foretelling names = find_foretelling(model, request.answer);
  model = model_without_batches(project, registry, names.text);
  const Dependencies dependencies = dependencies_on_text(model, names);
  const std::shared_ptr<const Array> alphabet = model.find_block(names.text + ".alphabet")->initial();
  std::vector<std::size_t> codes = encode_prompt(wanted.prompt, alphabet->values<float>());
  const std::int64_t seed = model.graph.seed;

  RunController run(project, registry, std::move(model),
                    {.simulation = {.backend = request.backend}, .may_be_saved = false}, {});
  for (const Checkpoint& weights : request.weights) run.load_quietly(weights);
  run.require_trained(dependencies.nodes, "predict");
  if (wanted.adjust) wanted.adjust(run.simulation());

  TextReader reader(run.simulation(), names, dependencies);
  for (std::size_t place = 0; reader.window() == 1 && place + 1 < codes.size(); ++place)
    reader.read(std::span(codes).subspan(place, 1));
  std::string added;
  for (std::int64_t count = 0; count < wanted.length; ++count) {
    const std::vector<float> next = reader.read(std::span(codes).last(std::min(codes.size(), reader.window())));
    const double lot = std::ldexp(kernels::random_bits(seed, count, 0).x, -32);
    codes.push_back(draw_symbol(next, wanted.temperature, lot));
    added += utf8_of(static_cast<char32_t>(alphabet->values<float>()[codes.back()]));
  }
  return added;
}

}  // namespace ganglion::exchange
