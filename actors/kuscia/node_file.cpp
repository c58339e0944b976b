#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/kuscia/common/options.hpp>
#include <troupe/actors/kuscia/node_file.hpp>
#include <troupe/base/error.hpp>
#include <troupe/base/yaml.hpp>
#include <troupe/k8s/objects/metadata.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe::kuscia {
namespace {

constexpr const char* collection_key = "garbageCollection";
constexpr const char* job_key = "kusciaJobGC";
constexpr const char* data_key = "kusciaDomainDataGC";

struct Retention {
  std::optional<bool> enable;
  std::optional<std::int32_t> duration_hours;
};
TROUPE_FIELDS(Retention, enable, duration_hours)

struct Collection {
  Retention kuscia_job_GC;
  Retention kuscia_domain_data_GC;
};
TROUPE_FIELDS(Collection, kuscia_job_GC, kuscia_domain_data_GC)

struct Stated {
  std::string mode;
  std::string domain_ID;
  std::optional<bool> enable_workload_approve;
  Collection garbage_collection;
};
TROUPE_FIELDS(Stated, mode, domain_ID, enable_workload_approve, garbage_collection)

/// Whether it has a key that contains `stem`, in any case, and is none of `known`.
bool has_other_key(JsonView mapping, std::string_view stem, std::initializer_list<std::string_view> known) {
  for (const auto& [name, value] : mapping.members()) {
    const auto key = name.string();
    if (to_lower(key).contains(stem) && std::ranges::count(known, key) == 0) return true;
  }
  return false;
}

bool may_state_retention_otherwise(JsonView file, const char* section) {
  return has_other_key(file, "garbage", {collection_key}) ||
         has_other_key(file[collection_key], "", {job_key, data_key}) ||
         has_other_key(file[collection_key][section], "", {"enable"});
}

std::optional<Duration> retention_of(const Retention& stated, bool has_default) {
  constexpr auto longest = 200 * 365 * 24h;  // More would overflow.
  if (stated.enable == false || stated.duration_hours.value_or(0) < 0) return std::nullopt;
  if (!stated.duration_hours && !has_default) return std::nullopt;
  const std::chrono::hours hours(stated.duration_hours.value_or(0));
  return hours == 0h ? usual_retention : Duration(std::min(hours, longest));
}

NodeFile interpret(JsonView file) {
  const auto [mode, domain, approve, collection] = decode<Stated>(file);
  if (!mode.empty()) check_mode(mode);
  check_domain(domain);
  const bool is_a_nodes = !mode.empty() || !domain.empty();
  const bool approval_is_default = !approve && is_a_nodes && !has_other_key(file, "approv", {});
  const auto& [jobs, data] = collection;
  return {
      .mode = mode,
      .domain_id = domain,
      .enable_workload_approve = approval_is_default ? std::optional(false) : approve,
      .job_retention = retention_of(jobs, is_a_nodes && !may_state_retention_otherwise(file, job_key)),
      .collect_domain_data = data.enable == true,
      .domain_data_retention = retention_of({.duration_hours = data.duration_hours},
                                            is_a_nodes && !may_state_retention_otherwise(file, data_key))};
}

}  // namespace

NodeFile read_node_file(const std::filesystem::path& path) {
  try {
    const auto text = to_text(parse_yaml(read_file(path)));
    return interpret(JsonView(text));
  } catch (const Error& error) {
    throw Error(ErrorKind::usage, fmt::format("{}: {}", path.string(), error.what()));
  }
}

void check_mode(const std::string& text) {
  const auto mode = to_lower(text);
  if (mode != "master" && mode != "autonomy" && mode != "lite")
    throw Error("the mode must be master, autonomy or lite");
}

void check_domain(const std::string& id) {
  if (!id.empty() && !is_dns_label(id)) throw Error("a domain ID must be the valid name of a namespace");
}

}  // namespace troupe::kuscia
