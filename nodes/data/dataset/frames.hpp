// How a frame's columns become features and targets. They are chosen and found by name, as a table file's are.
#pragma once

#include "formats/samples/frame.hpp"
#include "nodes/data/dataset/files.hpp"

namespace ganglion::nodes {

// Where all columns are taken as they are, the result shares the frame's memory.
SampleSet encode_frame(const Frame& frame, const FileRequest& request, DataRecipe& recipe);

// A number, or the index of a text.
double frame_cell(const Frame& frame, std::int64_t row, std::size_t column);

}  // namespace ganglion::nodes
