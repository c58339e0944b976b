#include <array>
#include <cerrno>
#include <csignal>
#include <thread>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <troupe/base/error.hpp>
#include <troupe/k8s/auth/subprocess.hpp>
#include <troupe/k8s/http/socket.hpp>

namespace troupe {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (auto& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

pid_t spawn(const Subprocess& process, int output) {
  std::vector<std::string> arguments{process.program};
  arguments.insert(arguments.end(), process.args.begin(), process.args.end());
  std::vector<std::string> variables;
  for (const auto& [name, value] : process.environment)
    variables.push_back(fmt::format("{}={}", name, value));

  posix_spawn_file_actions_t files;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&files);
  posix_spawnattr_init(&attributes);
  const Handle release([&] {
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
  });
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  if (!process.interactive) posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  // The signals that this process blocks or ignores must work as usual in the child.
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  // In a group of its own its children can be killed with it, but it could not read the terminal.
  constexpr short reset_signals = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
  posix_spawnattr_setflags(&attributes,
                           process.interactive ? reset_signals : reset_signals | POSIX_SPAWN_SETPGROUP);

  pid_t child = 0;
  const int error = posix_spawn(&child, process.program.c_str(), &files, &attributes,
                                pointers_to(arguments).data(), pointers_to(variables).data());
  if (error != 0) throw Error("cannot be started: " + system_message(error));
  return child;
}

/// Adds what the pipe gives within the wait. Returns whether there was any.
bool read_some(int pipe, std::chrono::milliseconds wait, std::string& output, std::size_t max_bytes) {
  pollfd readable{.fd = pipe, .events = POLLIN};
  if (::poll(&readable, 1, static_cast<int>(wait.count())) <= 0) return false;
  std::array<char, 4096> buffer{};
  const auto size = ::read(pipe, buffer.data(), buffer.size());
  if (size <= 0) {
    std::this_thread::sleep_for(wait / 10);  // It has closed its output, and most likely is about to exit.
    return false;
  }
  output.append(buffer.data(), static_cast<std::size_t>(size));
  if (output.size() > max_bytes) throw Error(fmt::format("printed more than {} bytes", max_bytes));
  return true;
}

}  // namespace

std::optional<std::filesystem::path> find_program(const std::string& command, const StringMap& environment) {
  std::error_code ignored;
  if (command.contains('/')) {
    return std::filesystem::exists(command, ignored) ? std::optional(command) : std::nullopt;
  }
  const auto path = environment.find("PATH");
  if (path == environment.end()) return std::nullopt;
  for (const std::filesystem::path folder : split(path->second, ':')) {
    // As in Go, a program in the working directory is never picked up by accident.
    if (!folder.is_absolute()) continue;
    auto file = folder / command;
    if (std::filesystem::is_regular_file(file, ignored) && ::access(file.c_str(), X_OK) == 0) return file;
  }
  return std::nullopt;
}

std::string run_for_output(const Subprocess& process, const std::stop_token& stop) {
  std::array<int, 2> pipe{};
  if (::pipe2(pipe.data(), O_CLOEXEC) != 0) throw Error("cannot be started: " + system_message(errno));
  const Handle close_read_end([&] { ::close(pipe[0]); });
  Handle close_write_end([&] { ::close(pipe[1]); });
  const pid_t child = spawn(process, pipe[1]);
  close_write_end.cancel();
  Handle kill_child([&] {
    ::kill(process.interactive ? child : -child, SIGKILL);
    ::waitpid(child, nullptr, 0);
  });

  // Its exit ends the wait, not the end of the pipe, which a daemon that it started may hold open.
  std::string output;
  int status = 0;
  pid_t ended = 0;
  while ((ended = ::waitpid(child, &status, WNOHANG)) == 0) {
    if (stop.stop_requested()) throw Error("was stopped");
    read_some(pipe[0], 20ms, output, process.max_output_bytes);
  }
  kill_child.detach();
  if (ended < 0) throw Error("cannot be waited for: " + system_message(errno));
  while (read_some(pipe[0], 0ms, output, process.max_output_bytes)) {
  }
  if (WIFSIGNALED(status)) throw Error(fmt::format("was ended by signal {}", WTERMSIG(status)));
  if (WEXITSTATUS(status) != 0) throw Error(fmt::format("exited with status {}", WEXITSTATUS(status)));
  return output;
}

}  // namespace troupe
