#include <algorithm>

#include <fmt/format.h>

#include <troupe/base/error.hpp>
#include <troupe/runtime/cli/arguments.hpp>
#include <troupe/runtime/cli/commands.hpp>
#include <troupe/runtime/cli/embedded.hpp>

namespace troupe::cli {

int completion_command(std::vector<std::string> arguments) {
  if (std::ranges::any_of(arguments, asks_for_help)) {
    fmt::print("Usage: troupe completion bash|zsh\n\nPrints a script for the shell to source.\n");
    return 0;
  }
  const auto shell = arguments.size() == 1 ? arguments.front() : "";
  if (shell != "bash" && shell != "zsh") throw Error(ErrorKind::usage, "completion takes bash or zsh");
  if (shell == "zsh") fmt::print("autoload -U +X compinit bashcompinit && compinit && bashcompinit\n");
  fmt::print("{}", completion_script);
  return 0;
}

}  // namespace troupe::cli
