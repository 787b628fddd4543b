#include "remote/gateway.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <csignal>

#include "base/files.hpp"
#include "base/text.hpp"
#include "engine/model/plugins.hpp"
#include "live/live_run.hpp"
#include "remote/server.hpp"

namespace ganglion::remote {
namespace {

[[noreturn]] void become_the_run(RunSocket socket, const Registry& registry) {
  setsid();
  const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing, stream);
  {
    // The run goes first, since its last orders may still use the server's files.
    std::optional<Server> server;
    live::LiveRun run;
    server.emplace(run, registry, std::move(socket)).serve();
  }
  std::exit(0);  // NOLINT(concurrency-mt-unsafe): its threads have ended
}

std::string start_run(const Request& request, Registry& registry) {
  for (const std::string& plugin : request.plugins)
    load_plugin((folder_on_this_machine(request.folder) / plugin).string(), registry);
  RunSocket socket = listen_for_editors(request.name);
  const pid_t child = fork();
  if (child < 0) refuse("cannot start a run: {}", last_error());
  if (child == 0) become_the_run(std::move(socket), registry);
  return socket.name;
}

std::string choose_run(const std::string& name, const std::vector<std::string>& runs) {
  if (name.empty() ? runs.size() == 1 : std::ranges::count(runs, name) > 0) return name.empty() ? runs[0] : name;
  if (runs.empty()) refuse("no run of yours is going on there");
  if (name.empty()) refuse("several runs are going on there, so name one of {}", list_text(runs));
  refuse("there is no run '{}', only {}", name, list_text(runs));
}

// Until either end closes.
void pass_bytes(int from, int to) {
  std::array<char, 1U << 16U> bytes{};
  const auto await = [](int descriptor, short event) {
    pollfd wait{descriptor, event, 0};
    return (errno == EAGAIN || errno == EINTR) && (poll(&wait, 1, -1) >= 0 || errno == EINTR);
  };
  for (ssize_t count = 0; (count = read(from, bytes.data(), bytes.size())) != 0;) {
    if (count < 0 && !await(from, POLLIN)) return;
    for (ssize_t done = 0; done < count;) {
      const ssize_t written = write(to, &bytes.at(done), count - done);
      if (written < 0 && !await(to, POLLOUT)) return;
      done += std::max<ssize_t>(written, 0);
    }
  }
}

}  // namespace

void serve_standard_streams(Registry& registry) {
  if (isatty(STDIN_FILENO) != 0)
    refuse("'ganglion edit --on HOST' starts this command on HOST by itself; it is not for a terminal");
  std::signal(SIGPIPE, SIG_IGN);
  Channel window(STDIN_FILENO, STDOUT_FILENO);
  Reply reply;
  Descriptor run;
  try {
    const auto request = window.await<Request>(after(std::chrono::seconds(60)));
    reply.other_runs = names_of_runs();
    const std::string name =
        request.starts_a_run ? start_run(request, registry) : choose_run(request.name, reply.other_runs);
    run = connect_to_run(name);
    if (!run) refuse("the run '{}' does not answer", name);
    reply.run = name;
  } catch (const InputError& error) {
    reply.refusal = error.what();
  }
  window.send(reply);
  window.link().flush(after(std::chrono::seconds(60)));
  if (!run) refuse("{}", reply.refusal);
  std::thread([socket = run.get()] {
    pass_bytes(STDIN_FILENO, socket);
    shutdown(socket, SHUT_WR);
  }).detach();
  pass_bytes(run.get(), STDOUT_FILENO);
}

}  // namespace ganglion::remote
