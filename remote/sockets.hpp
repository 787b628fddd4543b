// Each run that an editor can attach to has a Unix socket, in a folder that only its user can enter.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "remote/descriptor.hpp"

namespace ganglion::remote {

// $GANGLION_RUNS, or one in /tmp: a login's own folder goes when its link drops. Throws an InputError if it is not the
// user's alone.
std::filesystem::path runs_folder();

struct RunSocket {
  std::string name;  // such as "xor-4711"
  std::filesystem::path path;
  Descriptor listener;
};

// Named after the project and the process. Throws an InputError.
RunSocket listen_for_editors(const std::string& project);

// Empty if nobody is waiting, or if it was another user.
Descriptor accept_editor(const RunSocket& socket);

// Empty if there is no such run.
Descriptor connect_to_run(const std::string& name);

// It removes the sockets of runs that were killed.
std::vector<std::string> names_of_runs();

}  // namespace ganglion::remote
