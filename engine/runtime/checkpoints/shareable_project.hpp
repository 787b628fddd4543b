// A project as a checkpoint holds it. People share checkpoints, so it says what the nodes compute and nothing more.
#pragma once

#include "engine/project/graph.hpp"

namespace ganglion {

// Without comments, the editor's section and paths that lead out of the project's surroundings, and with a checksum
// in place of each list of values and each text. The nodes of groups' files are written out.
Project shareable(const Project& project, const Registry& registry);

}  // namespace ganglion
