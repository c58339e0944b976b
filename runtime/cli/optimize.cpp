#include <map>

#include <fmt/format.h>

#include <troupe/actors/optimize/commands/convert.hpp>
#include <troupe/actors/optimize/commands/results.hpp>
#include <troupe/base/log.hpp>
#include <troupe/k8s/auth/kubeconfig.hpp>
#include <troupe/runtime/cli/arguments.hpp>
#include <troupe/runtime/cli/commands.hpp>
#include <troupe/runtime/cli/errand.hpp>

namespace troupe::cli {
namespace {

constexpr const char* optimize_usage = R"(Usage:
  troupe optimize report NAME [-n NS] [-o table|json|csv|html]
      Prints an experiment's trials, its baseline and its best settings.
  troupe optimize convert FILE
      Prints redskyops.dev manifests as current ones. A FILE of - is standard input.
)";

int print_report(std::vector<std::string> arguments) {
  const std::map<std::string, std::string (*)(const optimize::Report&)> formats{
      {"table", optimize::report_as_table},
      {"json", optimize::report_as_json},
      {"csv", optimize::report_as_csv},
      {"html", optimize::report_as_html}};
  Key key{.name = take_operand(arguments)};
  std::string output = "table";
  std::string kubeconfig;
  std::string context;
  Settings settings;
  settings.add("namespace", key.ns, "The Experiment's; else the context's").flag("n");
  settings.add("output", output, "How to print it").flag("o").one_of({"table", "json", "csv", "html"});
  settings.add("kubeconfig", kubeconfig,
               "The cluster; else KUBECONFIG, the pod's own cluster, or ~/.kube/config");
  settings.add("context", context, "The kubeconfig's context, if not its current one");
  if (!read_arguments(settings, "troupe optimize report NAME",
                      "Prints an experiment's trials, its baseline and its best settings.",
                      std::move(arguments)))
    return 0;
  if (key.name.empty()) throw Error(ErrorKind::usage, "name an Experiment: troupe optimize report NAME");

  const auto environment = process_environment();
  const auto cluster =
      load_cluster_config({.kubeconfig = kubeconfig, .context = context, .environment = environment});
  if (key.ns.empty()) key.ns = cluster.default_namespace;
  // Logs share standard output with the report.
  log::configure(log::Level::off, log::Format::text);
  optimize::Report report;
  run_errand(cluster, environment,
             [&](Client& client) -> Task<> { report = co_await optimize::fetch_report(client, key); });
  fmt::print("{}", formats.at(output)(report));
  return 0;
}

int print_conversion(const std::vector<std::string>& arguments) {
  if (arguments.size() != 1 || (arguments.front().starts_with('-') && arguments.front() != "-"))
    throw Error(ErrorKind::usage, "name one file: troupe optimize convert FILE");
  const auto& file = arguments.front();
  const auto text = read_file(file == "-" ? "/dev/stdin" : file);
  try {
    fmt::print("{}", optimize::convert_manifests(text));
  } catch (const Error& error) {
    throw error.during(file == "-" ? "standard input" : file);
  }
  return 0;
}

}  // namespace

int optimize_command(std::vector<std::string> arguments) {
  const auto action = arguments.empty() ? "" : arguments.front();
  if (!arguments.empty()) arguments.erase(arguments.begin());
  if (action == "report") return print_report(std::move(arguments));
  if (asks_for_help(action) || (!arguments.empty() && asks_for_help(arguments.front()))) {
    fmt::print("{}", optimize_usage);
    return 0;
  }
  if (action == "convert") return print_conversion(arguments);
  throw Error(ErrorKind::usage, "expected `report NAME` or `convert FILE`; see troupe optimize --help");
}

}  // namespace troupe::cli
