#pragma once

namespace ganglion::runner {

// Lists what is found of the parts that Ganglion can do without, and says how to get the others.
void doctor();

}  // namespace ganglion::runner
