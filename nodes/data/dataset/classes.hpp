// Labels as the indices of classes.
#pragma once

#include "formats/samples/samples.hpp"

namespace ganglion::nodes {

// In alphabetical order, unless the file has its own. Empty if the targets are numbers.
std::vector<std::string> classes_in(const Samples& targets, std::vector<std::string>& warnings);

// Numbers are looked up among the classes if those are numbers too, and are indices otherwise. Throws an InputError
// that says where a label is not one of them.
Samples as_indices(const Samples& targets, const std::vector<std::string>& classes, bool may_name_in_order);

}  // namespace ganglion::nodes
