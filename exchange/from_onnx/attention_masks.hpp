// Works out what a mask hides. Exporters compute masks in many ways, so their formulas are evaluated, not matched: for
// each value once with its key's flag raised, and once without.
#pragma once

#include "exchange/from_onnx/moves.hpp"

namespace ganglion::exchange {

struct ScoreSizes {
  std::int64_t heads;
  std::int64_t queries;
  std::int64_t keys;

  std::int64_t count() const { return heads * queries * keys; }
};

// All that an Attention can hide.
struct Masking {
  bool is_causal = false;
  Source flags;             // one for each key, from the data; without a name if no key depends on the data
  bool flags_hide = false;  // otherwise a key counts where its flag is raised
};

struct MaskedScores {
  std::size_t port;  // that has the scores
  Masking masking;
};

// If the Expression does nothing to the scores but hide such keys. `factor` multiplies its result before the softmax.
std::optional<MaskedScores> as_masking(Blueprint& blueprint, const Blueprint::Part& part, const ScoreSizes& sizes,
                                       double factor);

// A node that counts the keys of each row. Its second output, `sound`, is 1 where those are the first of the row.
// Elsewhere it is NaN, and an Assert fails.
std::string add_length(Blueprint& blueprint, const Masking& masking);

}  // namespace ganglion::exchange
