// Windows that have several horizons, or that come from several series.
#pragma once

#include "nodes/data/dataset/data.hpp"

namespace ganglion::nodes {

// Refuses a `horizon` or a `series_column` that cannot work, before any file is read.
void check_window_properties(const NodeBuilder& builder);

// Fills in the parts, each with one row of targets for each sample. Their features hold a row only once, however many
// windows share it, so that it counts once in the statistics.
void cut_windows(const NodeBuilder& builder, const SampleSets& sets, Data& data);

// A batch finds its samples at equal distances, so windows of several series are copied out one after the other.
void copy_windows_out(Data& data, int length);

// For a series that has no other targets than its own later rows.
void take_features_as_targets(DataRecipe& recipe);

}  // namespace ganglion::nodes
