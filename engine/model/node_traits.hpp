// What a node type tells the rest of Ganglion about itself, so that nothing else needs to know its name. Every default
// is the safe one: a type that declares nothing is refused, or takes a slower way, and never gives a wrong result.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace ganglion {

class Properties;

enum class PortKind {
  rows,       // each row of the result uses the same row of it
  broadcast,  // the same, after broadcasting as in NumPy
  matrix,     // each row of the result uses all of it
  signal,     // it resets or switches the node
  shape,      // only its shape is used
  target,     // of a loss
};

// What a node's outputs have to do with the values at its first port.
enum class ValueFlow {
  computed,
  moved,   // they are picked or reordered, so probabilities stay probabilities
  copied,  // they keep their order too: all of them, or the channels from NodeResults::first_channels on
};

// Whether a node makes NaN by itself, which a loss takes for an unknown target.
enum class MakesNan {
  possibly,
  never,              // unless it is given one, or the run diverges
  never_a_whole_row,  // whatever it is given
};

// A block by which a sweep can compare runs.
struct RunScore {
  std::string block;
  bool is_maximized = false;
  std::string span;  // the property that says over how much it averages, if any; the longest span is preferred
};

struct NodeTraits {
  bool has_trained_weights = false;  // so a Loop that holds it learns with the network around that
  bool iterates = false;             // it is a unit that runs its nodes several times in a step

  // Each row of its outputs and its state follows from the same row of its inputs, and each row adds its own term to
  // the gradient of its weights. Ranks can then share out a batch, and a prediction can take many rows at once.
  bool independent_rows = false;

  // Its values come from outside the network: from data, a world or chance. A type without ports need not say so.
  bool is_source = false;
  // It plays episodes, and has the blocks that docs/worlds.md lists.
  bool is_world = false;

  // It is a source with `features` and `targets` that can take a Query in place of its own rows.
  bool takes_queries = false;

  bool has_objective = false;  // it adds to what its network minimises

  // Whether it passes no gradient by design, so that none is missed. Null stands for false.
  bool (*stops_gradient)(const Properties&) = nullptr;

  bool is_identity_in_inference = false;  // as Dropout is, so trained weights do not care whether it is there
  ValueFlow values = ValueFlow::computed;
  MakesNan makes_nan = MakesNan::possibly;

  // Whether its property `shape` starts with a batch of rows that are all made alike, so that a prediction may shorten
  // it to one.
  bool (*repeats_a_row)(const Properties&) = nullptr;

  // Weights may move on to other data, worlds and ways of acting. Where `binds_weights` is false, only the properties
  // listed change what trained weights mean.
  bool binds_weights = true;
  std::vector<std::string> binding_properties;

  std::optional<RunScore> score;
};

inline bool always(const Properties& /*properties*/) { return true; }

}  // namespace ganglion
