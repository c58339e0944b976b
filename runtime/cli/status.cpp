#include <fmt/format.h>

#include <troupe/runtime/cli/admin_client.hpp>
#include <troupe/runtime/cli/arguments.hpp>
#include <troupe/runtime/cli/commands.hpp>

namespace troupe::cli {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::vector<std::string> cluster_row(JsonView family, JsonView cluster) {
  std::vector<std::string> caches;
  for (const auto cache : cluster["caches"].elements()) {
    const auto problem = printable(cache["problem"]);
    caches.push_back(printable(cache["kind"]) + "=" +
                     (problem.empty() ? printable(cache["objects"]) : "(" + problem + ")"));
  }
  const bool down = !cluster["problem"].empty();
  const auto* health = cluster["working"].boolean().value_or(false) ? "working" : "starting";
  return {printable(family["name"]),
          printable(cluster["name"]),
          down ? "down" : health,
          printable(cluster["keys"]),
          printable(cluster["queued"]),
          printable(cluster["failing"]),
          fmt::format("{:.0f}s", cluster["lagSeconds"].number().value_or(0)),
          down ? printable(cluster["problem"]) : fmt::format("{}", fmt::join(caches, " "))};
}

void print_warnings(JsonView family) {
  for (const auto brake : family["brakes"].elements()) {
    fmt::print(
        "The brake of {} is tripped and holds {} copies: {}.\n  Bring the originals back, or let the copies "
        "go with: {}\n",
        printable(family["name"]), printable(brake["heldCopies"]), printable(brake["why"]),
        printable(brake["release"]));
  }
  for (const auto shard : family["shards"].elements()) {
    if (!shard["warning"].empty())
      fmt::print("The shard {} of {}: {}\n", printable(shard["name"]), printable(family["name"]),
                 printable(shard["warning"]));
  }
}

void print_status(JsonView status) {
  fmt::print("troupe {}, as {}{}\n", printable(status["version"]), printable(status["identity"]),
             status["dryRun"].boolean().value_or(false) ? ", in a dry run" : "");
  if (!status["problem"].empty()) fmt::print("Not ready: {}\n", printable(status["problem"]));

  Rows families{{"FAMILY", "PHASE", "LEADING", "PROBLEM"}};
  Rows clusters{{"FAMILY", "CLUSTER", "HEALTH", "KEYS", "QUEUED", "FAILING", "LAG", "CACHED"}};
  for (const auto family : status["families"].elements()) {
    print_warnings(family);
    families.push_back({printable(family["name"]), printable(family["phase"]), printable(family["leading"]),
                        printable(family["problem"])});
    if (family["hub"]) clusters.push_back(cluster_row(family, family["hub"]));
    for (const auto shard : family["shards"].elements()) clusters.push_back(cluster_row(family, shard));
  }
  Rows failing{{"FAILING", "CONTROLLER", "CLUSTER", "TRIES", "ERROR"}};
  for (const auto item : status["failing"]["items"].elements()) {
    failing.push_back(
        {printable(item["namespace"]) + (item["namespace"].empty() ? "" : "/") + printable(item["name"]),
         printable(item["controller"]), printable(item["cluster"]), printable(item["failures"]),
         printable(item["error"])});
  }
  for (const auto* rows : {&families, &clusters, &failing}) {
    if (rows->size() > 1) fmt::print("\n{}", format_table(*rows));
  }
  const auto unlisted = status["failing"]["total"].integer().value_or(0) - std::ssize(failing) + 1;
  if (unlisted > 0) fmt::print("and {} more\n", unlisted);
}

}  // namespace

int status_command(std::vector<std::string> arguments) {
  Settings settings;
  AdminClient admin(settings);
  if (!read_arguments(settings, "troupe status",
                      "Asks a running manager for its families, clusters, caches and failing objects.",
                      std::move(arguments)))
    return 0;
  const auto status = admin.get("/api/status");
  if (!admin.print_if_json(status)) print_status(JsonView(status));
  return 0;
}

}  // namespace troupe::cli
