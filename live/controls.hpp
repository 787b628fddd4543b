// What a person plays into the outputs of Keyboard and Drawing nodes. It outlasts an edit and a reset.
#pragma once

#include <map>

#include "editing/moves.hpp"
#include "engine/runtime/simulation.hpp"

namespace ganglion::live {

bool is_keyboard(const Block& block, const Model& model);
bool is_drawing(const Block& block, const Model& model);

class Controls {
 public:
  // With `after_a_step`, the values before these stay until a step has seen them.
  void set(const std::string& address, Array values, bool after_a_step);
  void follow(const editing::Moves& moves);
  void note_new_simulation();

  // Between steps. Values that fit no such block are dropped, since an edit may have overtaken them.
  void write_to(Simulation& simulation);

 private:
  struct Entry {
    Array values;
    std::optional<Array> next;
    std::optional<std::int64_t> written_at;  // the step
  };

  std::map<std::string, Entry> entries_;
};

}  // namespace ganglion::live
