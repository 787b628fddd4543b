// The named constants of a node that is written as formulas.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "nodes/equations/description.hpp"
#include "nodes/equations/interpreter.hpp"

namespace ganglion::equations {

// Gives them their values, also among the interpreter's names.
std::map<std::string, Tensor> define_constants(const std::vector<NamedFormula>& constants, Interpreter& interpreter);

void check_unused_constants(const NodeBuilder& builder, const std::vector<NamedFormula>& constants,
                            const std::set<std::string>& used);

// Those that these results follow from, and that a running simulation can take new values of.
std::vector<std::string> live_constants(const std::map<std::string, Tensor>& constants,
                                        const std::vector<Tensor>& results);

}  // namespace ganglion::equations
