// Turns formulas into a task for each operation. Fusion then joins them again, so a formula costs one kernel.
#pragma once

#include <map>
#include <string>

#include "engine/model/node_builder.hpp"
#include "formats/formula.hpp"
#include "tasks/math/elementwise.hpp"
#include "tasks/math/reduce.hpp"

namespace ganglion::nodes {

class ExpressionBuilder {
 public:
  // A float counts exactly only to 2^24, which does for a formula that just scales `step`.
  enum class Step { as_float, as_double };

  explicit ExpressionBuilder(NodeBuilder& builder, Step step = Step::as_float) : builder_(builder), step_(step) {}

  void define(const std::string& name, const Flow& flow) { names_[name] = {flow}; }
  void define(const std::string& name, const BlockRef& block) { define(name, Flow{block, {}}); }
  void define(const std::string& name, float constant) { names_[name] = constant_of(constant); }

  // Defines `name` as the formula's value. Both throw an InputError.
  Flow let(const std::string& name, const std::string& formula);

  // The same as an output block of the node. With a `shape` the value is broadcast to it.
  Flow output(const std::string& name, const std::string& formula, const Shape& shape = {});

  // Defines `name` as a block of state, which `keep` sets for the next run.
  void define_state(const std::string& name, const Shape& shape) {
    define(name, builder_.add_block(name, Role::state, shape));
  }
  void keep(const std::string& state, const std::string& formula);

  // Defines `name` as one value for each row of the formula's.
  void reduce(const std::string& name, kernels::Reduction reduction, const std::string& formula);

 private:
  struct Value {
    Flow flow;  // empty for a constant
    float constant = 0;
    double double_constant = 0;
    BlockRef doubles;  // of a value that follows from `step`: what `flow` holds rounded
  };

  static Value constant_of(double number) { return {{}, static_cast<float>(number), number, {}}; }

  Value evaluate(const Formula& formula);
  Value look_up(const std::string& name);
  Value call(const std::string& name, std::vector<Value> arguments);
  Value apply(kernels::Function function, const std::vector<Value>& arguments, Shape shape = {},
              const std::string& output = "");
  BlockRef apply_in_double(const tasks::Apply& task, const std::vector<Value>& arguments);
  BlockRef add_angle(const Value& argument, const BlockRef& result);
  Flow broadcast(const Flow& flow, const Shape& shape);
  Flow add_term(const Shape& shape, bool with_delta);
  BlockRef add_companion(const BlockRef& term, const std::string& name, ElementType type);

  NodeBuilder& builder_;
  Step step_;
  bool needs_doubles_ = false;  // an operation around the current one would magnify its rounding
  std::map<std::string, Value> names_;
};

// A signal of one value or one for each row, in a shape that broadcasts over `rows`.
BlockRef along_rows(const BlockRef& signal, const BlockRef& rows);

}  // namespace ganglion::nodes
