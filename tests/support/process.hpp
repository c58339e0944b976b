#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/base/text.hpp>
#include <troupe/base/time.hpp>

namespace troupe::test {

struct ProcessOptions {
  StringMap environment;            ///< Set on top of this process's variables.
  std::filesystem::path directory;  ///< Empty for this process's.
};

/// A child process. It is killed when this goes, and when the test program dies.
class Process {
 public:
  /// The first word is a path, or a program on PATH. If that cannot be run, the status is 127.
  explicit Process(const std::vector<std::string>& command, const ProcessOptions& options = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  int pid() const;
  /// Does nothing once it has ended.
  void signal(int number) const;
  /// Sends to its standard input; what it no longer reads is dropped.
  void write(std::string_view input) const;
  void close_input() const;

  /// What it has written so far to its standard output, from that offset on.
  std::string output(std::size_t offset = 0) const;
  /// The same for its standard error.
  std::string errors() const;

  bool running() const { return !wait(0s); }
  /// Its exit status, or 128 plus the signal that ended it; nothing if it still runs after `timeout`.
  std::optional<int> wait(Duration timeout = 60s) const;

 private:
  struct Child;
  std::unique_ptr<Child> child_;
};

struct Finished {
  int status = 0;
  std::string output;
  std::string errors;
};

/// Runs a program to its end. Throws Error if that takes five minutes.
Finished run(const std::vector<std::string>& command, std::string_view input = {},
             const ProcessOptions& options = {});

}  // namespace troupe::test
