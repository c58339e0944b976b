#include <algorithm>

#include <fmt/format.h>

#include <troupe/base/error.hpp>
#include <troupe/runtime/cli/admin_client.hpp>
#include <troupe/runtime/cli/arguments.hpp>
#include <troupe/runtime/cli/commands.hpp>

namespace troupe::cli {
namespace {

void print_pass(JsonView pass) {
  fmt::print("  {}  {} in {:.1f} ms\n    woken by  {}\n", printable(pass["started"]),
             printable(pass["result"]), pass["tookSeconds"].number().value_or(0) * 1000,
             printable(pass["cause"]));
  for (const auto read : pass["reads"].elements()) fmt::print("    read      {}\n", printable(read));
  for (const auto write : pass["writes"].elements()) fmt::print("    wrote     {}\n", printable(write));
  if (!pass["error"].empty()) fmt::print("    error     {}\n", printable(pass["error"]));
}

void print_reconciler(JsonView reconciler) {
  const auto ns = printable(reconciler["namespace"]);
  const auto wait = reconciler["nextPassInSeconds"].number();
  fmt::print("{}{}{}: controller {} on {} is {}{}\n", ns, ns.empty() ? "" : "/",
             printable(reconciler["name"]), printable(reconciler["controller"]),
             printable(reconciler["cluster"]), printable(reconciler["state"]),
             wait ? fmt::format("; next pass in {:.1f} s", *wait) : "");
  for (const auto pass : reconciler["passes"].elements()) print_pass(pass);
  if (!reconciler["passes"].empty()) return;
  if (!reconciler["error"].empty()) fmt::print("  error  {}\n", printable(reconciler["error"]));
  fmt::print("  None of its passes is recent enough to be kept.\n");
}

}  // namespace

int why_command(std::vector<std::string> arguments) {
  const auto target = take_operand(arguments);
  Settings settings;
  AdminClient admin(settings);
  std::string ns;
  settings.add("namespace", ns, "The object's; else any").flag("n");
  if (!read_arguments(settings, "troupe why KIND/NAME",
                      "Asks a running manager for an object's recent passes, newest first.",
                      std::move(arguments)))
    return 0;
  const auto slash = target.find('/');
  if (slash == std::string::npos || slash == 0 || slash + 1 == target.size())
    throw Error(ErrorKind::usage, "name an object as KIND/NAME, such as deployment/web");

  const auto text =
      admin.get(fmt::format("/api/why?kind={}&name={}&namespace={}", url_escape(target.substr(0, slash)),
                            url_escape(target.substr(slash + 1)), url_escape(ns)));
  const auto reconcilers = JsonView(text)["reconcilers"];
  if (reconcilers.empty())
    throw Error(fmt::format(
        "no controller here knows of {:?}; `troupe status` says whether this replica leads", target));
  if (!admin.print_if_json(text)) std::ranges::for_each(reconcilers.elements(), print_reconciler);
  return 0;
}

}  // namespace troupe::cli
