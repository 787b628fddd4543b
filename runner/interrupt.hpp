// The first Ctrl-C or SIGTERM asks a run to stop and save. The second ends the program at once.
#pragma once

namespace ganglion::runner {

void catch_interrupts();
bool is_interrupted();

// Ends the program by the signal that was caught, if any, so that a calling script stops too.
void pass_on_interrupt();

}  // namespace ganglion::runner
