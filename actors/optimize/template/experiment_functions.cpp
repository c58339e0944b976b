#include <algorithm>
#include <array>
#include <map>

#include <fmt/format.h>

#include <troupe/actors/optimize/template/functions.hpp>
#include <troupe/actors/optimize/template/literals.hpp>
#include <troupe/k8s/objects/selector.hpp>

namespace troupe::optimize::tmpl {
namespace {

Value duration(const Call& call) {
  const auto seconds = call.get<Time>(1, "a time") - call.get<Time>(0, "a time");
  return std::max(0.0, static_cast<double>(seconds.count()));
}

Value percent(const Call& call) {
  return std::to_string(static_cast<std::int64_t>(call.small_integer(0) * (call.small_integer(1) / 100.0)));
}

std::map<std::string_view, double> parse_weights(std::string_view text) {
  std::map<std::string_view, double> weights;
  for (const auto entry : split(text, ',')) {
    const auto sides = split(entry, '=');
    const auto weight = sides.size() == 2 ? parse_real(sides[1]) : std::nullopt;
    if (!weight) throw Error(fmt::format("{} is not RESOURCE=WEIGHT", quote(truncate_utf8(entry, 100))));
    weights[sides[0]] = *weight;
  }
  if (weights.empty()) throw Error("no weights are given");
  return weights;
}

Value resource_requests(const Call& call) {
  const auto* pods = std::get_if<Tree>(&call[0]);
  if (pods == nullptr || pods->shape != Tree::Shape::fetched_list) {
    throw Error("missing pod list; the metric needs type kubernetes and a target of kind PodList");
  }
  call.budget.spend(call.text(1).size());
  const auto weights = parse_weights(call.text(1));
  double total = 0;
  for (const auto pod : pods->json.elements()) {
    call.budget.spend_bytes(pod.text().size());
    const auto containers = pod["spec"]["containers"];
    if (!containers) throw Error("the target's items are not pods");
    for (const auto container : containers.elements()) {
      const auto requests = container["resources"]["requests"];
      for (const auto& [resource, weight] : weights) {
        total +=
            weight * static_cast<double>(quantity_of(call.budget.look_up(requests, resource)).milli_value());
      }
    }
  }
  return total;
}

Value index_resource(const Call& call) {
  if (std::holds_alternative<Nil>(call[0])) return Quantity();
  const auto& resources = call.get<Tree>(0, "a resource list");
  if (!resources.is_map()) call.refuse(0, "a resource list");
  return quantity_of(call.budget.look_up(resources.json, call.text(1)));
}

/// The parts between the commas that are outside parentheses.
std::vector<std::string> split_requirements(std::string_view selector) {
  std::vector<std::string> parts(1);
  bool in_set = false;
  for (const char byte : selector) {
    in_set = byte == '(' || (in_set && byte != ')');
    if (byte == ',' && !in_set) {
      parts.emplace_back();
    } else {
      parts.back() += byte;
    }
  }
  return parts;
}

std::string label_matcher(const Selector::Requirement& requirement, bool is_set) {
  auto key = requirement.key.substr(requirement.key.starts_with("label_") ? 6 : 0);
  std::ranges::replace_if(key, [](unsigned char byte) { return std::isalnum(byte) == 0; }, '_');
  const auto values = quote(fmt::format("{}", fmt::join(requirement.values, "|")));
  switch (requirement.op) {
    case Selector::Operator::in: return fmt::format("label_{}{}{}", key, is_set ? "=~" : "=", values);
    case Selector::Operator::not_in: return fmt::format("label_{}{}{}", key, is_set ? "!~" : "!=", values);
    case Selector::Operator::exists: return fmt::format(R"(label_{}=~".+")", key);
    case Selector::Operator::absent: return fmt::format(R"(label_{}="")", key);
    default: throw Error(fmt::format("unsupported label selector on {}", requirement.key));
  }
}

std::string pod_matchers(const Call& call, const Scope& scope) {
  // One at a time, since a parsed selector no longer tells `k=v` from `k in (v)`.
  std::multimap<std::string, std::string> matchers;
  for (std::size_t i = 1; i < call.arguments.size(); ++i) {
    call.budget.spend(call.text(i).size());
    for (const auto& part : split_requirements(call.text(i))) {
      const auto selector = Selector::parse(part);
      for (const auto& requirement : selector.requirements()) {
        matchers.emplace(requirement.key, label_matcher(requirement, part.contains('(')));
      }
    }
  }
  auto text = "namespace=" + quote(call.budget.look_up(scope.trial, "metadata")["namespace"].string());
  for (const auto& [key, matcher] : matchers) text += ',' + matcher;
  return text;
}

/// Fills a query in which `{pods}` keeps the series of the selected pods.
Value prometheus_query(const Call& call, std::string_view pattern) {
  const auto& scope = *call.get<const Scope*>(0, "the dot");
  if (!scope.target) throw Error("only a metric's query can use it");
  call.budget.spend_bytes(scope.trial.text().size());
  const auto range = scope.range();
  const auto pods = fmt::format("* on (pod) group_left max_over_time(kube_pod_labels{{{}}}[{}])",
                                pod_matchers(call, scope), range);
  return fmt::format(fmt::runtime(pattern), fmt::arg("range", range), fmt::arg("pods", pods),
                     fmt::arg("cpu", "kube_pod_container_resource_requests_cpu_cores"),
                     fmt::arg("memory", "kube_pod_container_resource_requests_memory_bytes"));
}

Value cpu_requests(const Call& call) {
  return prometheus_query(call, "scalar(sum(avg_over_time({cpu}[{range}]) {pods}))");
}

Value memory_requests(const Call& call) {
  return prometheus_query(call, "scalar(sum(avg_over_time({memory}[{range}]) {pods}))");
}

Value cpu_utilization(const Call& call) {
  return prometheus_query(call,
                          "scalar(round((sum(sum(increase(container_cpu_usage_seconds_total"
                          R"({{container="", image=""}}[{range}])) by (pod) {pods}) / )"
                          "sum(sum_over_time({cpu}[{range}:1s]) {pods})) * 100, 0.0001))");
}

Value memory_utilization(const Call& call) {
  return prometheus_query(call,
                          "scalar(round((avg(max(container_memory_max_usage_bytes) by (pod) {pods} / "
                          "sum({memory}) by (pod))) * 100, 0.0001))");
}

template <int Bytes>
Value in_units_of(const Call& call) {
  return fmt::format("{}/{}", call.text(0), Bytes);
}

constexpr auto functions = std::to_array<Function>({
    {"duration", 2, 2, duration},
    {"percent", 2, 2, percent},
    {"resourceRequests", 2, 2, resource_requests},
    {"indexResource", 2, 2, index_resource},
    {"cpuRequests", 1, Function::any, cpu_requests},
    {"memoryRequests", 1, Function::any, memory_requests},
    {"cpuUtilization", 1, Function::any, cpu_utilization},
    {"memoryUtilization", 1, Function::any, memory_utilization},
    {"GB", 1, 1, in_units_of<1'000'000'000>},
    {"MB", 1, 1, in_units_of<1'000'000>},
    {"KB", 1, 1, in_units_of<1000>},
    {"GiB", 1, 1, in_units_of<1 << 30>},
    {"MiB", 1, 1, in_units_of<1 << 20>},
    {"KiB", 1, 1, in_units_of<1 << 10>},
});

}  // namespace

std::span<const Function> experiment_functions() { return functions; }

}  // namespace troupe::optimize::tmpl
