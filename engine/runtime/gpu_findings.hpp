// What this machine has of all that a run on the GPU uses.
#pragma once

#include <string>
#include <vector>

namespace ganglion {

struct Finding {
  std::string part;
  bool is_usable = false;
  std::string detail;  // what was found, or else why not
  std::string remedy;  // empty if it is usable
};

// It loads each library as a run would, which needs no GPU.
std::vector<Finding> gpu_findings();

}  // namespace ganglion
