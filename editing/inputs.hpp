// A node's `inputs` by port, written back in the form that the user chose wherever that form can hold them.
#pragma once

#include <string>
#include <vector>

#include "editing/draft.hpp"

namespace ganglion::editing {

// Whether the name stands in one of the node's formulas.
bool mentions(const Node& node, const std::string& name);

class Inputs {
 public:
  Inputs(Draft& draft, const std::string& node);

  const std::string& source(int port) const { return sources_.at(port); }

  // Empty for no wire. One past the last port adds an input, where the type takes more.
  void set(int port, const std::string& source);

  void write();

 private:
  std::string unused_name(const std::string& source) const;
  bool is_declared(const std::string& name) const;
  bool is_needed(const std::string& name) const;
  void drop_unwired();
  yaml::Value as_map() const;

  Draft& draft_;
  const Node& node_;
  yaml::Value old_;
  std::vector<std::string> names_;
  std::vector<std::string> sources_;
};

}  // namespace ganglion::editing
