#include "tests/support/process.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <future>
#include <system_error>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <troupe/base/error.hpp>

namespace troupe::test {
namespace {

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

/// Unlike a pipe it never fills, so the child does not wait for the test to read.
int memory_file() {
  const int file = checked(memfd_create("output", MFD_CLOEXEC), "memfd_create");
  checked(fcntl(file, F_SETFL, O_APPEND), "fcntl");
  return file;
}

std::string read_from(int file, std::size_t offset) {
  std::string text;
  std::array<char, 16384> block{};
  while (true) {
    const auto count = pread(file, block.data(), block.size(), static_cast<off_t>(offset + text.size()));
    if (count <= 0) return text;
    text.append(block.data(), static_cast<std::size_t>(count));
  }
}

std::vector<char*> c_strings(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (auto& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> assignments(StringMap variables) {
  variables.merge(process_environment());
  std::vector<std::string> all;
  all.reserve(variables.size());
  for (const auto& [name, value] : variables) all.emplace_back(name).append("=").append(value);
  return all;
}

pid_t spawn(std::vector<std::string> command, const ProcessOptions& options, std::array<int, 3> streams) {
  auto variables = assignments(options.environment);
  const auto argv = c_strings(command);
  const auto envp = c_strings(variables);
  const auto failure = "cannot run " + command.front() + "\n";
  const pid_t parent = getpid();
  const pid_t pid = fork();
  if (pid != 0) return pid;

  // Other threads may have held locks at the fork, so nothing below allocates.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(127);
  for (int target = 0; const int stream : streams) dup2(stream, target++);
  close_range(3, ~0U, 0);
  if (options.directory.empty() || chdir(options.directory.c_str()) == 0) {
    execvpe(argv.front(), argv.data(), envp.data());
  }
  [[maybe_unused]] const auto written = ::write(STDERR_FILENO, failure.data(), failure.size());
  _exit(127);
}

/// Leaves the child a zombie, so that its id cannot pass to another process while we may signal it.
int exit_status(pid_t pid) {
  siginfo_t info{};
  while (waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOWAIT) < 0 && errno == EINTR) {
  }
  return info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
}

}  // namespace

struct Process::Child {
  int output = memory_file();
  int errors = memory_file();
  int input = -1;
  pid_t pid = -1;
  std::shared_future<int> status;
};

Process::Process(const std::vector<std::string>& command, const ProcessOptions& options)
    : child_(std::make_unique<Child>()) {
  // A socket, since writing to one need not raise SIGPIPE.
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  child_->input = ends[0];
  std::promise<pid_t> started;
  auto pid = started.get_future();
  // The kernel kills the child when the thread that forked it ends, so that thread lasts as long as it does.
  child_->status = std::async(std::launch::async, [&, started = std::move(started)]() mutable {
    const pid_t forked = spawn(command, options, {ends[1], child_->output, child_->errors});
    started.set_value(forked);
    return forked < 0 ? -1 : exit_status(forked);
  });
  child_->pid = pid.get();
  close(ends[1]);
  if (child_->pid < 0) throw Error("cannot fork for " + command.front());
}

Process::~Process() {
  signal(SIGKILL);
  child_->status.wait();
  waitpid(child_->pid, nullptr, 0);
  for (const int file : {child_->input, child_->output, child_->errors}) close(file);
}

int Process::pid() const { return child_->pid; }
void Process::signal(int number) const { kill(child_->pid, number); }

void Process::write(std::string_view input) const {
  while (!input.empty()) {
    const auto sent = send(child_->input, input.data(), input.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) input.remove_prefix(static_cast<std::size_t>(sent));
  }
}

void Process::close_input() const { shutdown(child_->input, SHUT_WR); }
std::string Process::output(std::size_t offset) const { return read_from(child_->output, offset); }
std::string Process::errors() const { return read_from(child_->errors, 0); }

std::optional<int> Process::wait(Duration timeout) const {
  if (child_->status.wait_for(timeout) != std::future_status::ready) return std::nullopt;
  return child_->status.get();
}

Finished run(const std::vector<std::string>& command, std::string_view input, const ProcessOptions& options) {
  const Process process(command, options);
  process.write(input);
  process.close_input();
  const auto status = process.wait(5min);
  if (!status) throw Error(command.front() + " did not end in five minutes: " + process.errors());
  return {.status = *status, .output = process.output(), .errors = process.errors()};
}

}  // namespace troupe::test
