#pragma once

namespace ganglion {

// What OMP_NUM_THREADS says. Otherwise this rank's share of the cores that the machine, its container or its job has.
int own_cores();

}  // namespace ganglion
