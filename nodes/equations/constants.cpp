#include "nodes/equations/constants.hpp"

#include "base/text.hpp"

namespace ganglion::equations {

std::map<std::string, Tensor> define_constants(const std::vector<NamedFormula>& constants, Interpreter& interpreter) {
  std::map<std::string, Tensor> values;
  for (const NamedFormula& constant : constants) {
    interpreter.names[constant.name] = constant.value.explain([&] {
      const Tensor value = interpreter.evaluate(constant.value.formula);
      if (!value.is_number() || value.rank() > 0) refuse("a constant is one number, or a formula of earlier constants");
      return values[constant.name] = interpreter.terms.constant(value);
    });
  }
  return values;
}

void check_unused_constants(const NodeBuilder& builder, const std::vector<NamedFormula>& constants,
                            const std::set<std::string>& used) {
  for (const NamedFormula& constant : constants) {
    if (used.contains(constant.name) || constant.name.starts_with('_')) continue;
    const std::string cause = fmt::format("no equation uses the constant '{}'.", constant.name);
    // One that was added to the file's own, as by --set, was meant to change something.
    if (constant.line == 0 && builder.node().line > 0) {
      std::vector<std::string> others = names_of(constants);
      std::erase(others, constant.name);
      builder.refuse_property("constants", cause + suggest(constant.name, others));
    }
    builder.warn_property("constants", cause);
  }
}

std::vector<std::string> live_constants(const std::map<std::string, Tensor>& constants,
                                        const std::vector<Tensor>& results) {
  if (constants.empty()) return {};
  const Terms& terms = *constants.begin()->second.terms;
  const std::vector<bool> is_needed = needed_for(terms, results);
  std::vector<int> numbers;
  for (TermId id = 0; id < terms.size(); ++id) {
    if (is_needed[id] && terms.is_live(terms[id])) numbers.push_back(terms[id].parameters.front());
  }
  const std::vector<bool> is_source = terms.live_numbers().sources_of(numbers);
  std::vector<std::string> names;
  for (const auto& [name, value] : constants) {
    const int index = value.term().parameters.front();
    if (is_source[index] && !terms.live_numbers().is_fixed(index)) names.push_back(name);
  }
  return names;
}

}  // namespace ganglion::equations
