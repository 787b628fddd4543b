#include "remote/sockets.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "engine/project/data_paths.hpp"

namespace ganglion::remote {
namespace {

std::filesystem::path socket_path(const std::string& name) { return runs_folder() / (name + ".socket"); }

// `act` is bind or connect.
Descriptor open_socket(const std::filesystem::path& path, int (*act)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.string().size() >= sizeof address.sun_path) refuse("{} is too long a path for a socket", path.string());
  path.string().copy(address.sun_path, sizeof address.sun_path);
  Descriptor opened(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  return act(opened.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ? std::move(opened)
                                                                                             : Descriptor();
}

}  // namespace

std::filesystem::path runs_folder() {
  const std::string chosen = environment_variable("GANGLION_RUNS");
  const std::filesystem::path folder =
      chosen.empty() ? fmt::format("/tmp/ganglion-{}", geteuid()) : std::filesystem::absolute(chosen).string();
  mkdir(folder.c_str(), S_IRWXU);
  struct stat status {};
  if (lstat(folder.c_str(), &status) != 0) refuse("cannot make {}: {}", folder.string(), last_error());
  if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & (S_IRWXG | S_IRWXO)) != 0)
    refuse("{} is not a folder that only you can open. GANGLION_RUNS can name another.", folder.string());
  return folder;
}

RunSocket listen_for_editors(const std::string& project) {
  constexpr std::size_t longest_stem = 24;
  std::string stem = std::filesystem::path(project).stem().string().substr(0, longest_stem);
  std::ranges::replace_if(
      stem, [](unsigned char letter) { return letter > 127 || (std::isalnum(letter) == 0 && letter != '-'); }, '_');
  const std::string name = fmt::format("{}-{}", stem.empty() || stem[0] == '-' ? "run" + stem : stem, getpid());
  // Until it listens, a listing would take it for that of a killed run.
  const std::filesystem::path early = runs_folder() / (name + ".new");
  unlink(early.c_str());
  RunSocket own{name, socket_path(name), open_socket(early, bind)};
  if (!own.listener || chmod(early.c_str(), S_IRUSR | S_IWUSR) != 0 || listen(own.listener.get(), SOMAXCONN) != 0 ||
      rename(early.c_str(), socket_path(name).c_str()) != 0)
    refuse("cannot make the socket {}: {}", socket_path(name).string(), last_error());
  return own;
}

Descriptor accept_editor(const RunSocket& socket) {
  Descriptor editor(accept4(socket.listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
  ucred peer{};
  socklen_t size = sizeof peer;
  const bool is_own = getsockopt(editor.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
  return is_own ? std::move(editor) : Descriptor();
}

Descriptor connect_to_run(const std::string& name) {
  return name.find('/') == std::string::npos ? open_socket(socket_path(name), connect) : Descriptor();
}

std::vector<std::string> names_of_runs() {
  std::vector<std::string> names;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(runs_folder())) {
    const std::filesystem::path& path = entry.path();
    if (path.extension() != ".socket") continue;
    if (connect_to_run(path.stem().string()) || errno == EAGAIN) {
      names.push_back(path.stem().string());
    } else if (errno == ECONNREFUSED) {
      unlink(path.c_str());
    }
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace ganglion::remote
