// Tells a resumed run whether the files that its nodes read are still the same.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/model/model.hpp"

namespace ganglion {

struct FileDigest {
  std::uint64_t bytes = 0;
  std::uint32_t checksum = 0;
};

// By node. A data set's recipe has a checksum of its rows instead, and a pipe has none.
using FileDigests = std::map<std::string, FileDigest>;

FileDigests digests_of_read_files(const Model& model);

// Returns a warning for each file that differs. Throws an InputError if a node would go on in the middle of another
// file than it began; one that has only grown is the same to such a node.
std::vector<std::string> check_read_files(const Model& model, const FileDigests& before);

}  // namespace ganglion
