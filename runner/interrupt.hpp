// Ctrl-C, SIGTERM or SIGHUP asks a run to stop and save. Another Ctrl-C, a second or more later, ends it at once.
#pragma once

namespace ganglion::runner {

void catch_interrupts();
bool is_interrupted();

// For work that has nothing left to save, and that cannot stop halfway.
void stop_catching_interrupts();

// Ends the program by the signal that was caught, if any, so that a calling script stops too.
void pass_on_interrupt();

}  // namespace ganglion::runner
