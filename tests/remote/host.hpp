// Another machine for the tests: a script in place of ssh, with a home folder and a folder of runs of its own.
#pragma once

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "base/files.hpp"
#include "tests/support/support.hpp"

namespace ganglion::test {

inline std::filesystem::path ganglion_program() {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename("ganglion");
}

inline bool comes_true(const std::function<bool()>& holds) {
  for (int tries = 0; tries < 24'000; ++tries, std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
    if (holds()) return true;
  }
  return false;
}

class StandInHost {
 public:
  StandInHost() {
    std::filesystem::create_directory(folder / "home");
    use_ssh("exec sh -c \"exec $2\"");
    set("GANGLION_SSH", folder / "ssh");
    set("GANGLION_REMOTE_PROGRAM", ganglion_program());
    set("GANGLION_RUNS", folder / "runs");
  }
  ~StandInHost() {
    for (const char* name : {"GANGLION_SSH", "GANGLION_REMOTE_PROGRAM", "GANGLION_RUNS"}) unsetenv(name);  // NOLINT
  }
  StandInHost(const StandInHost&) = delete;
  StandInHost& operator=(const StandInHost&) = delete;

  static void set(const char* name, const std::string& value) { setenv(name, value.c_str(), 1); }  // NOLINT

  // It notes its process and its arguments, and fails while the network is down.
  void use_ssh(const std::string& last_line) const {
    const auto script = folder.write("ssh",
                                     "#!/bin/sh\ncd \"$(dirname \"$0\")\"\n"
                                     "[ -e down ] && { echo 'Network is unreachable' >&2; exit 255; }\n"
                                     "echo $$ > pid; printf '%s\\n' \"$@\" > arguments\n"
                                     "export HOME=$PWD/home XDG_DATA_HOME=$PWD/home/data; cd home\n" +
                                         last_line + "\n");
    std::filesystem::permissions(script, std::filesystem::perms::owner_all);
  }

  void cut_link() const {
    folder.write("down", "");
    kill(std::stoi(read_file(folder / "pid")), SIGKILL);
  }
  void mend_link() const { std::filesystem::remove(folder / "down"); }

  TemporaryFolder folder;
};

}  // namespace ganglion::test
