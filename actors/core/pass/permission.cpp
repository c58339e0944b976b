#include <array>

#include <fmt/format.h>

#include <troupe/actors/core/pass/permission.hpp>

namespace troupe::detail {
namespace {

[[noreturn]] void refuse(const Pass& pass, std::string_view what, std::string_view remedy) {
  throw Error(ErrorKind::terminal,
              fmt::format(R"(controller "{}" {}: {})", pass.controller().spec.name, what, remedy));
}

std::string as_code(const Kind& kind) {
  return fmt::format(R"({{"{}", "{}"}})", kind.api_version, kind.name);
}

[[noreturn]] void refuse_read(const Pass& pass, const Site& site, const Kind& kind, std::string_view view) {
  refuse(pass, fmt::format("has not declared that it reads {}", kind.name),
         fmt::format("add .{}({}{})", site.is_hub_of_shard ? "reads_hub" : "reads", as_code(kind), view));
}

}  // namespace

Cache& cache_to_read(Pass& pass, const Site& site, const Kind& kind) {
  const auto* binding = site.find(kind);
  if (binding == nullptr || !binding->access->reads) refuse_read(pass, site, kind, "");
  if (!binding->cache) refuse(pass, fmt::format("has no cache of {}", kind.name), "read it with fetch()");
  // An empty cache would say that everything has been deleted.
  if (!binding->access->view.optional) binding->cache->require_served(pass.reader());
  return *binding->cache;
}

void require_live_read(const Pass& pass, const Site& site, const Kind& kind) {
  const auto* binding = site.find(kind);
  if (site.dynamic || (binding != nullptr && binding->access->reads)) return;
  refuse_read(pass, site, kind, ", {.live = true}");
}

void require_write(const Pass& pass, const Site& site, const Kind& kind, Writes needed) {
  const auto* binding = site.find(kind);
  if (site.dynamic || (binding != nullptr && includes(binding->access->writes, needed))) return;
  if (site.is_hub_of_shard) refuse(pass, "cannot write to the hub from a shard", "use report()");
  std::vector<std::string> names;
  for (const auto& [verb, name] : std::array<std::pair<Writes, const char*>, 6>{{{Writes::create, "create"},
                                                                                 {Writes::update, "update"},
                                                                                 {Writes::patch, "patch"},
                                                                                 {Writes::remove, "remove"},
                                                                                 {Writes::status, "status"},
                                                                                 {Writes::token, "token"}}}) {
    if (includes(needed, verb)) names.push_back(std::string("Writes::") + name);
  }
  refuse(pass, fmt::format("has not declared this write to {}", kind.name),
         fmt::format("add .writes({}, {})", as_code(kind), fmt::join(names, " | ")));
}

}  // namespace troupe::detail
