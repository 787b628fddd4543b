#include "nodes/spiking/projections.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "nodes/spiking/scalar_names.hpp"

namespace ganglion::spiking {
namespace {

using equations::SourceFormula;
using equations::Tensor;
using kernels::ConnectionRule;

const std::vector<std::string> rule_keys{"probability", "in_degree", "count", "one_to_one"};
const std::vector<std::string> range_keys{"from", "to"};
const std::vector<std::string> value_keys{"weight", "delay", "distance", "autapses"};

// As a projection would write them.
yaml::Value own_keys(const Properties& properties) {
  yaml::Value keys = yaml::Value::map();
  for (const std::vector<std::string>* group : {&rule_keys, &range_keys, &value_keys}) {
    for (const std::string& key : *group) {
      if (!properties.has(key)) continue;
      yaml::Value value;
      if (group == &range_keys) {
        for (const std::string& name : properties.names(key)) value.items.push_back(yaml::Value::scalar(name));
        value = value.items.size() == 1 ? yaml::Value(value.items[0]) : yaml::Value::list(value.items);
      } else if (key == "autapses" || key == "one_to_one") {
        value = yaml::Value::scalar(properties.boolean(key) ? "true" : "false");
      } else {
        value = yaml::Value::scalar(properties.text(key));
      }
      value.line = properties.line(key);
      for (yaml::Value& item : value.items) item.line = value.line;
      keys.set(key, std::move(value));
    }
  }
  return keys;
}

class ProjectionReader {
 public:
  // `keys` holds those of the projection over those of the node.
  ProjectionReader(NodeBuilder& builder, const std::string& name, yaml::Value keys, std::set<std::string>& used)
      : builder_(builder),
        keys_(std::move(keys)),
        interpreter_(scalar_interpreter(builder.properties(), terms_, {"i", "j", "distance"}, used)),
        of_(name.empty() ? "" : fmt::format(" of '{}'", name)) {
    projection_.what = name.empty() ? "it" : fmt::format("the projection '{}'", name);
    projection_.line = keys_.line;
    const auto key = static_cast<std::uint64_t>(builder.random_key("connections " + name)) / 2;
    projection_.settings.key = {kernels::low_word(key), kernels::high_word(key)};
  }

  Projection read(std::optional<int> neurons) {
    kernels::Projection& own = projection_.settings;
    std::tie(own.first_pre, own.end_pre) = range("from", neurons, "'pre' has");
    std::tie(own.first_post, own.end_post) = range("to", builder_.properties().integer("units"), "'units' is");
    own.has_autapses = truth("autapses") ? 1 : 0;
    const std::string rule = the_rule();
    if (rule == "in_degree") read_in_degree();
    if (rule == "count") read_count();
    if (rule == "one_to_one") {
      own.rule = ConnectionRule::one_to_one;
      if (projection_.neurons() != projection_.units())
        fail(rule, fmt::format("needs as many units as neurons, and has {} for {}", projection_.units(),
                               projection_.neurons()));
    }
    read_values();
    if (rule == "probability") read_probability();
    return projection_;
  }

  Projection read_values() {
    variables_ = {interpreter_.names["i"] = terms_.variable({}, false),
                  interpreter_.names["j"] = terms_.variable({}, false)};
    interpreter_.names["distance"] = value("distance");
    const std::vector<Tensor> results{value("weight"), value("delay")};
    if (const double steps = results[1].term().number;
        results[1].is_number() && !(steps >= 1 && std::abs(steps - std::rint(steps)) < 1e-6 * steps))
      fail("delay", fmt::format("counts steps, so it must be a whole number of at least 1, not {:.6g}", steps));
    projection_.values = formula("weight").explain([&] { return compile_scalars(variables_, results); });
    return projection_;
  }

 private:
  [[noreturn]] void fail(const std::string& key, const std::string& cause) const {
    throw LineError(keys_.find(key)->line, fmt::format("'{}'{} {}", key, of_, cause));
  }

  SourceFormula formula(const std::string& key, const yaml::Value& written) const {
    return equations::read_formula(fmt::format("'{}'{}", key, of_), written, keys_.flow);
  }
  SourceFormula formula(const std::string& key) const { return formula(key, *keys_.find(key)); }
  Tensor value(const std::string& key) { return evaluate_scalar(interpreter_, formula(key)); }

  std::int64_t whole_number(const std::string& key, const yaml::Value& written) {
    const SourceFormula source = formula(key, written);
    return source.explain([&] { return interpreter_.whole_number(source.formula, "a value"); });
  }

  bool truth(const std::string& key) const {
    const std::optional<bool> result = keys_.find(key) != nullptr ? parse_boolean(keys_.find(key)->text) : false;
    if (!result) fail(key, "must be true or false");
    return *result;
  }

  std::string the_rule() const {
    std::vector<std::string> given = rule_keys;
    std::erase_if(
        given, [&](const std::string& key) { return key == "one_to_one" ? !truth(key) : keys_.find(key) == nullptr; });
    if (given.size() == 1) return given.front();
    throw LineError(keys_.line,
                    given.empty()
                        ? fmt::format("{} needs one of {}{}", projection_.what, fmt::join(rule_keys, ", "),
                                      of_.empty() ? ", projections and file" : "")
                        : fmt::format("{} has both '{}' and '{}'; keep one", projection_.what, given[0], given[1]));
  }

  std::pair<int, int> range(const std::string& key, std::optional<int> size, const char* whose) {
    const yaml::Value* written = keys_.find(key);
    if (written == nullptr) return {0, *size};
    const Properties& properties = builder_.properties();
    if (written->is_scalar()) {
      const yaml::Value none;
      const yaml::Value& ranges = properties.has("ranges") ? properties.written("ranges") : none;
      std::vector<std::string> names;
      for (const yaml::Entry& entry : ranges.entries) names.push_back(entry.key);
      if (ranges.find(written->text) == nullptr)
        fail(key, fmt::format("must be [first, end], or a name from 'ranges', not '{}'.{}", written->text,
                              suggest(written->text, names)));
      written = properties.written("ranges").find(written->text);
    }
    if (written->items.size() != 2) fail(key, "must be [first, end], where the end itself is left out");
    const std::int64_t first = whole_number(key, written->items[0]);
    const std::int64_t end = whole_number(key, written->items[1]);
    if (first < 0 || end <= first)
      fail(key, fmt::format("is [{}, {}], but must start at 0 or later and end after that", first, end));
    if (size && end > *size) fail(key, fmt::format("ends at {}, and {} only {}", end, whose, *size));
    return {static_cast<int>(first), static_cast<int>(end)};
  }

  // Whether some neuron is among the units too, and may not connect to itself.
  bool skips_any() const {
    const kernels::Projection& own = projection_.settings;
    return own.has_autapses == 0 && own.first_pre < own.end_post && own.first_post < own.end_pre;
  }

  void read_in_degree() {
    const std::int64_t degree = whole_number("in_degree", *keys_.find("in_degree"));
    const int most = projection_.neurons() - (skips_any() ? 1 : 0);
    if (degree < 0 || degree > most)
      fail("in_degree",
           fmt::format("must be from 0 to {}, the neurons that a unit can choose from, not {}", most, degree));
    projection_.settings.rule = ConnectionRule::in_degree;
    projection_.settings.in_degree = static_cast<int>(degree);
  }

  void read_count() {
    projection_.count = whole_number("count", *keys_.find("count"));
    if (projection_.count < 0) fail("count", "cannot be negative");
    if (projection_.count > 0 && skips_any() && projection_.neurons() == 1 && projection_.units() == 1)
      fail("count", "has no pair to connect without autapses");
    projection_.settings.rule = ConnectionRule::count;
  }

  void read_probability() {
    const Tensor chance = value("probability");
    if (!chance.is_number()) {
      projection_.settings.rule = ConnectionRule::formula;
      projection_.chance = formula("probability").explain([&] { return compile_scalars(variables_, {chance}); });
      return;
    }
    projection_.probability = chance.term().number;
    if (!(projection_.probability >= 0 && projection_.probability <= 1))
      fail("probability", fmt::format("must be from 0 to 1, not {:.6g}", projection_.probability));
    projection_.settings.rule = ConnectionRule::probability;
    projection_.settings.log_of_miss = kernels::DoubleArgument::of(-std::abs(std::log1p(-projection_.probability)));
  }

  NodeBuilder& builder_;
  yaml::Value keys_;
  equations::Terms terms_;
  equations::Interpreter interpreter_;
  std::string of_;
  std::vector<Tensor> variables_;
  Projection projection_;
};

yaml::Value keys_of(const yaml::Entry& entry, yaml::Value keys) {
  std::vector<std::string> known = range_keys;
  for (const std::vector<std::string>* group : {&rule_keys, &value_keys})
    known.insert(known.end(), group->begin(), group->end());
  if (!entry.value.is_map())
    throw LineError(
        entry.line,
        fmt::format("the projection '{}' must be a map, as in {{from: [0, 80], probability: 0.1}}", entry.key));
  // Its own rule replaces the node's.
  const auto is_rule = [](const yaml::Entry& part) { return std::ranges::count(rule_keys, folded(part.key)) > 0; };
  if (std::ranges::any_of(entry.value.entries, is_rule)) std::erase_if(keys.entries, is_rule);
  for (const yaml::Entry& part : entry.value.entries) {
    if (std::ranges::count(known, folded(part.key)) == 0) {
      const bool is_cut_off = entry.value.flow && part.value.is_null();
      throw LineError(part.line, fmt::format("the projection '{}' has no key '{}'.{}", entry.key, part.key,
                                             is_cut_off ? " In braces, put quotes around a formula with a comma."
                                                        : suggest(part.key, known)));
    }
    keys.set(folded(part.key), part.value);
  }
  keys.line = entry.line;
  keys.flow = entry.value.flow;
  return keys;
}

}  // namespace

bool names_its_neurons(const Properties& properties) {
  if (properties.has("file") || properties.has("from")) return true;
  if (!properties.has("projections") || properties.written("projections").entries.empty()) return false;
  return std::ranges::all_of(properties.written("projections").entries,
                             [](const yaml::Entry& entry) { return entry.value.find("from") != nullptr; });
}

std::vector<Projection> read_projections(NodeBuilder& builder, std::optional<int> neurons,
                                         std::set<std::string>& used) {
  const Properties& properties = builder.properties();
  yaml::Value keys = own_keys(properties);
  keys.line = builder.node().line;
  if (!properties.has("projections")) return {ProjectionReader(builder, "", keys, used).read(neurons)};
  std::vector<Projection> projections;
  for (const yaml::Entry& entry : properties.written("projections").entries)
    projections.push_back(ProjectionReader(builder, entry.key, keys_of(entry, keys), used).read(neurons));
  if (projections.empty()) builder.refuse_property("projections", "'projections' is empty");
  return projections;
}

Projection default_values(NodeBuilder& builder, std::set<std::string>& used) {
  yaml::Value keys = own_keys(builder.properties());
  keys.line = builder.node().line;
  return ProjectionReader(builder, "", keys, used).read_values();
}

}  // namespace ganglion::spiking
