// Rows that a program hands over as they lie in its memory: an array, or a table whose columns have names.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "formats/samples/data_recipe.hpp"

namespace ganglion {

struct Frame {
  SharedArray values;                  // bytes, floats or doubles; a category is its index, or NaN
  std::vector<FeatureColumn> columns;  // empty for a plain array
  std::vector<double> times;           // empty, or as api::Rows::times; they are not saved
};

// A path that stands for the frame wherever a data file may be named, for as long as the frame lives.
std::string path_for_frame(const std::shared_ptr<const Frame>& frame);
bool is_frame_path(const std::filesystem::path& path);

// Null if it no longer lives, or never did in this process.
std::shared_ptr<const Frame> frame_at(const std::filesystem::path& path);

// Such as "-1a2b3c4d.npy". It follows from the content, so that no file of other rows is ever replaced.
std::string file_ending_for(const Frame& frame);

// A plain array as NPY, and a table as NPZ with the members values.npy and columns.json.
void write_frame(const std::filesystem::path& path, const Frame& frame);

// Of a ZIP file. Empty unless it holds such a table.
std::optional<Frame> read_frame(const std::filesystem::path& path);

// Throws an InputError if the columns do not describe the values.
void check_frame(const Frame& frame);

}  // namespace ganglion
