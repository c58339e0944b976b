#include <algorithm>
#include <array>
#include <cstdio>

#include <fmt/format.h>

#include <troupe/runtime/cli/arguments.hpp>
#include <troupe/runtime/cli/commands.hpp>
#include <troupe/runtime/cli/families.hpp>

namespace troupe::cli {
namespace {

struct Command {
  std::string_view name;
  std::string_view arguments;
  std::string_view summary;
  int (*run)(std::vector<std::string>);
};

constexpr std::array commands{
    Command{"run", "FAMILY[,FAMILY...]", "run families against a cluster", run_command},
    Command{"crds", "FAMILY[,FAMILY...]", "print their CRDs, for `kubectl apply -f -`", crds_command},
    Command{"rbac", "FAMILY[,FAMILY...]", "print the roles that they need", rbac_command},
    Command{"status", "", "ask a running manager how it is", status_command},
    Command{"why", "KIND/NAME [-n NS]", "ask it what it did about an object, and why", why_command},
    Command{"optimize", "report|convert", "report on an experiment, or convert an old one", optimize_command},
    Command{"new", "NAME", "write an operator project", new_command},
    Command{"completion", "bash|zsh", "print shell completion", completion_command},
    Command{"sandbox", "--clusters N --dir DIR", "serve simulated clusters on loopback", sandbox_command},
};

void print_help() {
  fmt::print("Troupe runs Kubernetes controllers.\n\nUsage:\n");
  for (const auto& command : commands) {
    fmt::print("  troupe {:<32}{}\n", fmt::format("{} {}", command.name, command.arguments), command.summary);
  }
  fmt::print("  troupe COMMAND --help\n  troupe --version\n\n{}", describe_families());
}

int dispatch(std::vector<std::string> arguments) {
  if (arguments.empty()) throw Error(ErrorKind::usage, "name a command; see troupe --help");
  const auto name = arguments.front();
  arguments.erase(arguments.begin());
  if (asks_for_help(name)) {
    print_help();
    return 0;
  }
  if (name == "--version" || name == "version") {
    fmt::print("troupe {}\n", version());
    return 0;
  }
  const auto* command = std::ranges::find(commands, name, &Command::name);
  if (command == commands.end())
    throw Error(ErrorKind::usage, fmt::format("there is no command {:?}; see troupe --help", name));
  return command->run(std::move(arguments));
}

}  // namespace
}  // namespace troupe::cli

int main(int argc, char** argv) {
  try {
    const int status = troupe::cli::dispatch({argv + 1, argv + argc});
    if (std::fflush(stdout) != 0) throw troupe::Error("cannot write to standard output");
    return status;
  } catch (...) {
    return troupe::report_failure("troupe");
  }
}
