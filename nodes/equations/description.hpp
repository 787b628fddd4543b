// What the properties of an Equations node say, parsed but not yet given a meaning.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/model/node_builder.hpp"
#include "formats/formula.hpp"

namespace ganglion::equations {

// A text in the project.
struct Source {
  std::string what;  // such as "the start of 'W'"
  yaml::Value written;

  // Throws a LineError at the line and column of this byte.
  [[noreturn]] void refuse_at(std::size_t position, const std::string& cause) const;

  // Runs `action`, and gives the errors that it throws their place in the project.
  template <class Action>
  auto explain(Action action, std::size_t position = 0) const {
    try {
      return action();
    } catch (const FormulaError& error) {
      refuse_at(error.position(), error.what());
    } catch (const InputError& error) {
      refuse_at(position, error.what());
    }
  }
};

struct SourceFormula : Source {
  Formula formula;
};

struct SourceCode : Source {
  std::vector<Assignment> assignments;

  bool assigns(const std::string& name) const;
};

struct NamedFormula {
  std::string name;
  int line;
  SourceFormula value;
};

// A weight or a state.
struct Declaration {
  std::string name;
  int line;
  std::vector<SourceFormula> shape;
  std::optional<SourceFormula> start;
  bool learns = true;  // by its gradient
};

struct Description {
  std::vector<NamedFormula> constants;
  std::vector<Declaration> weights;
  std::vector<Declaration> states;
  std::vector<NamedFormula> derivatives;
  SourceCode code;
  SourceCode rule;
  std::vector<std::string> outputs;
  std::vector<std::string> sequences;
  NodeId owner = root_node;  // of the weights
};

// These read the parts, and throw a LineError.
SourceFormula read_formula(const std::string& what, const yaml::Value& written, bool is_in_flow);
SourceCode read_code(const Properties& properties, const std::string& key);
std::vector<NamedFormula> read_formulas(const Properties& properties, const std::string& key, const char* what);
Declaration read_declaration(const yaml::Entry& entry, const std::vector<std::string>& keys, bool needs_shape = true);
void require_states(const std::vector<NamedFormula>& derivatives, const std::vector<Declaration>& states);

// Throws a LineError, also if two things have one name.
Description read_description(const NodeBuilder& builder);

}  // namespace ganglion::equations
