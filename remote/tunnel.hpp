// A child process whose standard streams lead to `ganglion serve`: ssh, or on this machine that program itself.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>

#include "remote/descriptor.hpp"

namespace ganglion::remote {

struct Place {
  std::string host;    // empty for this machine
  std::string folder;  // of the project there, unless it follows from the one here

  // Of HOST or HOST:FOLDER. Throws an InputError.
  static Place parse(const std::string& text);
  std::string name() const { return host.empty() ? "this machine" : host; }
};

class Tunnel {
 public:
  // Throws an InputError.
  explicit Tunnel(std::string host);
  ~Tunnel();
  Tunnel(const Tunnel&) = delete;
  Tunnel& operator=(const Tunnel&) = delete;

  int stream() const { return stream_.get(); }

  // Ends it, and says what is known of why its link has closed. It may be empty.
  std::string cause_of_its_end();

 private:
  int end();

  std::string host_;
  Descriptor stream_;
  Descriptor complaints_;
  pid_t child_ = 0;
};

}  // namespace ganglion::remote
