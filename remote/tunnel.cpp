#include "remote/tunnel.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <thread>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "engine/project/data_paths.hpp"
#include "remote/mirror.hpp"

namespace ganglion::remote {
namespace {

// The host's shell reads this. Nothing else of the user's is in it, since names and folders go through the link.
std::string remote_command() {
  const std::string program = environment_variable("GANGLION_REMOTE_PROGRAM");
  if (program.empty()) return "ganglion serve";
  const bool is_at_home = program.starts_with("~/");
  return fmt::format("{}'{}' serve", is_at_home ? "~/" : "",
                     replaced(program.substr(is_at_home ? 2 : 0), "'", "'\\''"));
}

std::vector<std::string> words_to_reach(const std::string& host) {
  if (host.empty())
    return {std::filesystem::read_symlink("/proc/self/exe").replace_filename("ganglion").string(), "serve"};
  if (const std::string other = environment_variable("GANGLION_SSH"); !other.empty())
    return {other, host, remote_command()};
  return {"ssh", "-T", "-o", "ConnectTimeout=20", "--", host, remote_command()};
}

}  // namespace

Place Place::parse(const std::string& text) {
  // An IPv6 address stands in brackets, as for scp.
  const std::size_t bracket = text.find('[') < text.find(':') ? text.find(']') : 0;
  const std::size_t colon = text.find(':', bracket);
  Place place{text.substr(0, colon), colon == std::string::npos ? "" : text.substr(colon + 1)};
  if (bracket != 0) std::erase_if(place.host, [](char letter) { return letter == '[' || letter == ']'; });
  // ssh would take a dash for an option, and may hand the name to a shell in a ProxyCommand.
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter > 127 ||
           std::string_view("@.-_:+%").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (place.host.empty() || place.host[0] == '-' || place.host.find("@-") != std::string::npos ||
      !std::ranges::all_of(place.host, is_plain) || place.folder.starts_with("//"))
    refuse("{} is not a host. Write it as in 'server', 'me@server' or 'server:folder'.", quoted_start(text));
  return place;
}

Tunnel::Tunnel(std::string host) : host_(std::move(host)), complaints_(memfd_create("complaints", MFD_CLOEXEC)) {
  std::array<int, 2> ends{};
  if (!complaints_ || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    refuse("cannot make a link: {}", last_error());
  stream_ = Descriptor(ends[0]);
  const Descriptor far_end(ends[1]);
  std::vector<std::string> words = words_to_reach(host_);
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, far_end.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&streams, far_end.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&streams, complaints_.get(), STDERR_FILENO);
  const int error = posix_spawnp(&child_, pointers[0], &streams, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&streams);
  if (error != 0) refuse("cannot start '{}': {}", words[0], std::strerror(error));
}

Tunnel::~Tunnel() { end(); }

// Returns its exit status. One that has just closed its streams gets a moment to give it.
int Tunnel::end() {
  constexpr int waits_until_killed = 50;
  stream_ = Descriptor();
  int status = 0;
  for (int waits = 0; child_ != 0 && waitpid(child_, &status, WNOHANG) == 0; ++waits) {
    if (waits == waits_until_killed) kill(child_, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  child_ = 0;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 0;
}

std::string Tunnel::cause_of_its_end() {
  constexpr int command_not_found = 127;
  constexpr off_t most_bytes = 600;
  const int status = end();
  std::string said(most_bytes, '\0');
  const off_t start = std::max<off_t>(0, lseek(complaints_.get(), 0, SEEK_END) - most_bytes);
  said.resize(std::max<ssize_t>(0, pread(complaints_.get(), said.data(), said.size(), start)));
  said = printable(replaced(replaced(std::string(trimmed(said)), "\r", ""), "\n", " "));
  if (status != command_not_found) return said;
  return fmt::format(
      "the program 'ganglion' was not found there ({}). Install it, or set GANGLION_REMOTE_PROGRAM to "
      "its path there.",
      said);
}

}  // namespace ganglion::remote
