#include <cctype>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/actors/optimize/commands/convert.hpp>
#include <troupe/actors/optimize/kinds/keys.hpp>
#include <troupe/base/error.hpp>
#include <troupe/base/text.hpp>
#include <troupe/base/yaml.hpp>

namespace troupe::optimize {
namespace {

constexpr std::string_view old_domain = "redskyops.dev";

/// Replaces each `old` whose place `fits(text before, text after)`.
template <class Fits>
std::string replaced(std::string_view text, std::string_view old, std::string_view fresh, Fits fits) {
  std::string out;
  std::size_t copied = 0;
  for (auto at = text.find(old); at != std::string_view::npos; at = text.find(old, at + old.size())) {
    if (!fits(text.substr(0, at), text.substr(at + old.size()))) continue;
    out.append(text.substr(copied, at - copied)).append(fresh);
    copied = at + old.size();
  }
  return out.append(text.substr(copied));
}

/// Not the tail of a host or a path.
bool begins_word(std::string_view before, std::string_view /*after*/) {
  return before.empty() || !(std::isalnum(static_cast<unsigned char>(before.back())) ||
                             std::string_view("./-").contains(before.back()));
}

/// The names that the controller gave meaning to, wherever they stand: in keys, selectors, patches or
/// queries.
std::string with_new_names(std::string text) {
  if (!text.contains("redsky")) return text;
  if (text == old_domain) return "optimize.stormforge.io";
  if (text == "redsky-system") return "stormforge-system";
  for (const auto* version : {"redskyops.dev/v1alpha1", "redskyops.dev/v1beta1"})
    text = replaced(text, version, api_version, begins_word);
  text = replaced(text, "redskyops.dev/", "stormforge.io/", begins_word);
  text = replaced(text, "label_redskyops_dev_", "label_stormforge_io_", begins_word);
  text = replaced(text, old_domain, "stormforge.io", [](std::string_view before, std::string_view /*after*/) {
    return before.ends_with("Finalizer.") || before.ends_with("Initializer.");
  });
  // The built-in Prometheus is redsky-NAMESPACE-prometheus, where NAMESPACE may be a template.
  return replaced(text, "redsky-", "optimize-", [](std::string_view before, std::string_view after) {
    after = after.substr(0, 100);
    const auto name =
        after.starts_with("{{") ? after.substr(std::min(after.find("}}"), after.size())) : after;
    return (before.ends_with("//") || before.empty()) &&
           name.substr(0, name.find_first_of(":/. ")).ends_with("-prometheus") &&
           name.find_first_of(":/.") != std::string_view::npos;
  });
}

void rename_throughout(Json& value) {
  if (value.is_string()) {
    value = with_new_names(value.get<std::string>());
  } else if (value.is_array()) {
    for (auto& element : value) rename_throughout(element);
  } else if (value.is_object()) {
    auto renamed = Json::object();
    for (auto& [key, member] : value.get_ref<Json::object_t&>()) {
      rename_throughout(member);
      renamed[with_new_names(key)] = std::move(member);
    }
    value = std::move(renamed);
  }
}

/// Null if it is absent. Unlike operator[], it adds nothing.
Json* find_in(Json* object, const char* name) {
  return object != nullptr && object->contains(name) && !(*object)[name].is_null() ? &(*object)[name]
                                                                                   : nullptr;
}

Json take(Json& object, const char* name) {
  auto value = object.value(name, Json());
  object.erase(name);
  return value;
}

void rename_member(Json* object, const char* from, const char* to) {
  if (find_in(object, from) != nullptr) (*object)[to] = take(*object, from);
}

template <class Convert>
void convert_each(Json* object, const char* list, Convert convert) {
  auto* items = find_in(object, list);
  if (items == nullptr) return;
  for (auto& item : *items) {
    try {
      convert(item);
    } catch (const Error& error) {
      throw error.during(fmt::format("{} {}", list, to_text(item.value("name", Json()))));
    }
  }
}

void require_int32(const Json& object, const char* field) {
  using Limits = std::numeric_limits<std::int32_t>;
  const auto value = object.value(field, Json());
  if (value.is_number() && (value.get<double>() < Limits::min() || value.get<double>() > Limits::max()))
    throw Error(fmt::format("{} does not fit in 32 bits: use a larger unit", field));
}

void convert_parameter(Json& parameter) {
  if (!parameter.value("values", Json()).empty()) {
    parameter.erase("min");
    parameter.erase("max");
  }
  for (const auto* field : {"min", "max", "baseline"}) require_int32(parameter, field);
}

void convert_metric(Json& metric) {
  const auto type = metric.value("type", "");
  const auto selector = take(metric, "selector");
  const auto scheme = take(metric, "scheme");
  metric.erase("port");
  metric.erase("path");
  if (type == "local") metric["type"] = "kubernetes";
  if (type == "pods") {
    metric.erase("type");
    metric["target"] = selector.is_null() ? Json::object() : selector;
    metric["target"]["kind"] = "PodList";
  }
  if (type == "datadog" && !scheme.is_null())
    metric["url"] = "?aggregator=" + url_escape(scheme.get<std::string>());
  const bool is_built_in = selector.is_null() || selector == Json{{"matchLabels", {{"app", "prometheus"}}}};
  if (!metric.contains("url") && (type == "jsonpath" || (type == "prometheus" && !is_built_in)))
    throw Error("a Service can no longer be found by a selector: give the metric a `url`, and convert again");
}

void convert_trial_spec(Json* spec) {
  rename_member(spec, "template", "jobTemplate");
  convert_each(spec, "assignments", [](const Json& assignment) { require_int32(assignment, "value"); });
}

void convert_trial(Json& trial) {
  auto* spec = find_in(&trial, "spec");
  convert_trial_spec(spec);
  for (const auto* moved : {"patchOperations", "readinessChecks"}) {
    if (find_in(spec, moved) != nullptr) trial["status"][moved] = take(*spec, moved);
  }
}

void convert_experiment(Json& experiment) {
  auto* spec = find_in(&experiment, "spec");
  rename_member(spec, "template", "trialTemplate");
  convert_trial_spec(find_in(find_in(spec, "trialTemplate"), "spec"));
  convert_each(spec, "parameters", convert_parameter);
  convert_each(spec, "metrics", convert_metric);
}

/// The manager's own settings.
void convert_manager_secret(Json& secret) {
  secret["metadata"]["name"] = "optimize-manager";
  for (const auto* field : {"data", "stringData"}) {
    if (find_in(&secret, field) == nullptr) continue;
    const auto settings = take(secret, field);
    for (const auto& [key, value] : settings.items())
      secret[field][replaced(key, "REDSKY_", "STORMFORGE_", begins_word)] = value;
  }
}

void convert_document(Json& document) {
  if (!document.is_object() || !document.value("kind", Json()).is_string())
    throw Error("a document is not a manifest, since it has no kind");
  const std::string kind = document["kind"];
  if (kind.ends_with("List") && document.contains("items")) {
    for (auto& item : document["items"]) convert_document(item);
    return;
  }
  const auto* name = find_in(find_in(&document, "metadata"), "name");
  const auto title = name != nullptr ? fmt::format("{} {}", kind, to_text(*name)) : kind;
  try {
    const auto version = document.value("apiVersion", "");
    const bool is_old = version == "redskyops.dev/v1alpha1" || version == "redskyops.dev/v1beta1";
    if (is_old && kind == "Experiment") {
      convert_experiment(document);
    } else if (is_old && kind == "Trial") {
      convert_trial(document);
    } else if (version.contains(old_domain)) {
      throw Error(fmt::format("only an Experiment or a Trial of {} v1alpha1 or v1beta1 can be converted",
                              old_domain));
    } else if (kind == "Secret" && name != nullptr && *name == "redsky-manager") {
      convert_manager_secret(document);
    }
  } catch (const Error& error) {
    throw error.during(title);
  } catch (const Json::exception&) {
    throw Error(title + ": a field has the wrong type");
  }
}

}  // namespace

std::string convert_manifests(std::string_view text) {
  std::string out;
  for (auto& document : parse_yaml_documents(text)) {
    convert_document(document);
    rename_throughout(document);
    out += "---\n" + to_yaml(document);
  }
  if (out.empty()) throw Error("there is no manifest in it");
  return out;
}

}  // namespace troupe::optimize
