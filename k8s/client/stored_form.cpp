#include <algorithm>
#include <array>

#include <troupe/base/error.hpp>
#include <troupe/base/text.hpp>
#include <troupe/k8s/client/stored_form.hpp>
#include <troupe/k8s/objects/kind.hpp>
#include <troupe/k8s/objects/quantity.hpp>

namespace troupe::detail {
namespace {

/// `words` has a space before and after each word.
bool among(std::string_view word, std::string_view words) {
  if (word.empty() || word.contains(' ')) return false;
  for (auto at = words.find(word); at != std::string_view::npos; at = words.find(word, at + 1)) {
    if (words[at - 1] == ' ' && words[at + word.size()] == ' ') return true;
  }
  return false;
}

// Not every group under k8s.io: some, such as the Gateway API's, are custom resources.
constexpr std::string_view built_in_groups =
    " apps batch autoscaling policy admissionregistration.k8s.io apiextensions.k8s.io apiregistration.k8s.io"
    " certificates.k8s.io coordination.k8s.io discovery.k8s.io events.k8s.io flowcontrol.apiserver.k8s.io"
    " networking.k8s.io node.k8s.io rbac.authorization.k8s.io resource.k8s.io scheduling.k8s.io"
    " storage.k8s.io ";

constexpr std::string_view text_maps =
    " labels annotations data binaryData stringData matchLabels nodeSelector selector parameters"
    " volumeAttributes ";
constexpr std::string_view quantity_maps =
    " limits requests hard overhead podFixed capacity min max default defaultRequest maxLimitRequestRatio ";
constexpr std::string_view quantities = " sizeLimit divisor averageValue ";

// Most other numbers and flags are pointers in Go, whose zero is stored and means something.
constexpr std::string_view dropped_when_zero =
    " readOnly hostNetwork hostPID hostIPC stdin stdinOnce tty paused publishNotReadyAddresses unschedulable"
    " hostPort nodePort healthCheckNodePort minReadySeconds initialDelaySeconds globalDefault ";
constexpr std::string_view kept_when_blank = " storageClassName volumeAttributesClassName ingressClassName ";

constexpr std::string_view merged_in_built_in_kinds =
    " metadata labels annotations spec strategy updateStrategy rollingUpdate resources securityContext"
    " persistentVolumeClaimRetentionPolicy configMap secret downwardAPI ";

struct Default {
  std::string_view parent;
  std::string_view name;
  std::string_view value;
};

constexpr auto defaults = std::to_array<Default>({
    {"fieldRef", "apiVersion", R"("v1")"},
    {"resourceFieldRef", "divisor", R"("0")"},
    {"serviceAccountToken", "expirationSeconds", "3600"},
    {"volumeClaimTemplates", "apiVersion", R"("v1")"},
    {"volumeClaimTemplates", "kind", R"("PersistentVolumeClaim")"},
    {"volumeClaimTemplates", "status", R"({"phase":"Pending"})"},
    {"spec", "volumeMode", R"("Filesystem")"},
    {"metadata", "creationTimestamp", "null"},
    {"subjects", "apiGroup", R"("rbac.authorization.k8s.io")"},
    {"roleRef", "apiGroup", R"("rbac.authorization.k8s.io")"},
    {"ports", "protocol", R"("TCP")"},
    {"ports", "name", R"("")"},
    {"endpoints", "conditions", "{}"},
    {"rules", "scope", R"("*")"},
});

bool is_dropped(JsonView sent, const Place& place) {
  if (among(place.parent, text_maps)) return false;
  const auto text = sent.text();
  if (text == "{}") return among(place.name, text_maps) || among(place.name, quantity_maps);
  if (text == "false" || text == "0") return among(place.name, dropped_when_zero);
  return sent.empty() && !among(place.name, kept_when_blank);
}

bool holds_quantity(const Place& place) {
  if (among(place.parent, text_maps)) return false;
  return among(place.parent, quantity_maps) || among(place.name, quantities) ||
         (place.parent == "target" && place.name == "value");
}

bool same_quantity(JsonView left, JsonView right) {
  const auto read = [](JsonView value) {
    return Quantity::parse(value.is_string() ? value.raw_string() : value.text());
  };
  try {
    return read(left) == read(right);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

bool is_built_in(std::string_view api_version) {
  const auto group = Kind::group_of(api_version);
  return group.empty() || among(group, built_in_groups);
}

bool is_stored_as(JsonView sent, JsonView stored, const Place& place) {
  if (place.built_in && place.depth == 2 && place.parent == "stringData") {
    return stored.is(base64_encode(sent.string()));
  }
  if (sent == stored || (!sent && !stored)) return true;
  if (!place.built_in) return !stored && sent.empty() && place.in_metadata();
  if (!stored) return is_dropped(sent, place);
  if (sent.empty()) return is_default(stored, place);
  return holds_quantity(place) && same_quantity(sent, stored);
}

bool is_default(JsonView stored, const Place& place) {
  return place.built_in && std::ranges::any_of(defaults, [&](const Default& entry) {
           return entry.name == place.name && entry.parent == place.parent && JsonView(entry.value) == stored;
         });
}

bool is_merged(const Place& place) {
  if (place.in_metadata()) return true;
  if (place.depth == 1 && among(place.name, " spec data binaryData stringData ")) return true;
  return place.built_in && among(place.name, merged_in_built_in_kinds);
}

}  // namespace troupe::detail
