#pragma once

#include <shared_mutex>

namespace ganglion::cuda {

// Waiting for a whole context ruins a graph that another thread is capturing. So captures share this, and a wait owns
// it.
inline std::shared_mutex capture_mutex;

}  // namespace ganglion::cuda
