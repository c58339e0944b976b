#include <troupe/runtime/cli/arguments.hpp>
#include <troupe/runtime/cli/commands.hpp>
#include <troupe/runtime/cli/families.hpp>

namespace troupe::cli {

int rbac_command(std::vector<std::string> arguments) {
  const std::string description =
      "Prints roles and bindings for `kubectl apply -f -`. Give it the flags that you give `troupe run`.";
  const auto list = arguments.empty() ? "" : arguments.front();
  if (asks_for_help(list))
    return Program("troupe rbac FAMILY[,FAMILY...]", description + "\n\n" + describe_families())
        .run({"rbac", "--help"});
  Program program("troupe rbac " + list, description);
  for (const auto& family : families_named(list)) family.add_to(program);
  arguments.front() = "rbac";
  return program.run(std::move(arguments));
}

}  // namespace troupe::cli
