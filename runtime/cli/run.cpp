#include <troupe/runtime/cli/arguments.hpp>
#include <troupe/runtime/cli/commands.hpp>
#include <troupe/runtime/cli/families.hpp>

namespace troupe::cli {

int run_command(std::vector<std::string> arguments) {
  const auto list = arguments.empty() ? "" : arguments.front();
  if (asks_for_help(list)) {
    return Program("troupe run FAMILY[,FAMILY...]",
                   "Runs families; `troupe run FAMILY --help` adds a family's own flags.\n\n" +
                       describe_families())
        .run({"--help"});
  }
  const auto families = families_named(list);
  Program program("troupe run " + list, "Runs until SIGTERM or SIGINT.");
  for (const auto& family : families) family.add_to(program);
  arguments.erase(arguments.begin());
  return program.run(std::move(arguments));
}

}  // namespace troupe::cli
