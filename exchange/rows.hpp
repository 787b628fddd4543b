// Whether a row's result depends on the other rows of its batch, or on those of earlier steps.
#pragma once

#include "exchange/dependencies.hpp"

namespace ganglion::exchange {

// Whether its `shape` starts with a batch, of rows that are all made alike.
bool repeats_a_row(const Node& node);

// Whether a node is known to compute across the rows of a batch. It leaves out equations, whose export finds that out.
bool mixes_rows(const Model& model, const Dependencies& dependencies);

// Such equations would be trained and evaluated as one function, and give answers as another.
void refuse_equations_that_tie_rows(const Model& model, const Dependencies& dependencies, BlockId answer,
                                    std::int64_t batch);
std::string tied_rows_text(const std::string& obstacle, std::int64_t batch);

// Whether each row is sure to get what it would get in a batch of its own, whatever came before. It is false for a
// type of node that does not declare `independent_rows`, unless its equations show it.
bool keeps_rows_apart(const Model& model, const Dependencies& dependencies, BlockId answer, std::int64_t batch);

}  // namespace ganglion::exchange
