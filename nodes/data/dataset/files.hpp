// Reads one of a Dataset's files in whatever format it turns out to have.
#pragma once

#include "engine/project/property.hpp"
#include "formats/arrays/array_file.hpp"
#include "formats/samples/data_recipe.hpp"
#include "nodes/data/dataset/series.hpp"

namespace ganglion {
class NodeBuilder;
}

namespace ganglion::nodes {

struct FileRequest {
  const Properties& properties;
  DataUse use;
  bool wants_targets;        // beside the features, if the file has them
  bool keeps_rows;           // none may be dropped
  Series* series = nullptr;  // is filled from the `series_column`, unless it is null
};

// Training fills in the recipe, and a test follows it. Errors and warnings name the file.
SampleSets read_data_file(const std::filesystem::path& path, const FileRequest& request, DataRecipe& recipe,
                          std::vector<std::string>& warnings);

// What a property names: a file, or a frame in memory.
std::filesystem::path data_path(const NodeBuilder& builder, const std::string& property);

// For messages.
std::string data_name(const std::filesystem::path& path);

}  // namespace ganglion::nodes
