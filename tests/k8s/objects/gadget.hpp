#pragma once

// A kind that uses every type and every rule.

#include <nlohmann/json.hpp>

#include <troupe/base/error.hpp>
#include <troupe/k8s/objects/condition.hpp>
#include <troupe/k8s/objects/crd.hpp>
#include <troupe/k8s/objects/metadata.hpp>

namespace gadgets {

using namespace troupe;

/// A scalar with its own codec: "50%" in JSON.
struct Percent {
  int value = 0;
  bool operator==(const Percent&) const = default;
};

}  // namespace gadgets

template <>
struct troupe::Codec<gadgets::Percent> {
  static void read(JsonView json, gadgets::Percent& percent) {
    if (!json.raw_string().ends_with('%')) throw Error("expected a percentage");
    percent.value = std::stoi(json.string());
  }
  static void write(std::string& out, gadgets::Percent percent) {
    append_json_string(out, std::to_string(percent.value) + "%");
  }
  static constexpr std::string_view schema = R"({"type":"string","pattern":"^[0-9]{1,3}%$"})";
};

namespace gadgets {

enum class Mode : std::uint8_t { Fast, auto_, read_only };
TROUPE_ENUM(Mode, Fast, auto_, read_only)
inline void schema(EnumSchema<Mode>& s) { s.rename(Mode::read_only, "read-only"); }

struct Port {
  std::string name;
  std::uint16_t number = 0;
  std::string host_IP;

  bool operator==(const Port&) const = default;
};
TROUPE_FIELDS(Port, name, number, host_IP)

struct Range {
  int low = 0;
  int high = 0;

  bool operator==(const Range&) const = default;
  static void schema(Schema<Range>& s) { s.rule("self.low <= self.high", "low is above high").atomic(); }
};
TROUPE_FIELDS(Range, low, high)

struct Extension {
  std::string known;
  bool operator==(const Extension&) const = default;
};
TROUPE_FIELDS(Extension, known)

struct GadgetSpec {
  std::string image;
  std::optional<int> replicas;
  std::optional<Mode> mode;
  std::optional<double> ratio;
  std::optional<bool> default_;
  std::string storage_class;
  std::string tier;
  std::vector<std::string> tags;
  std::vector<Port> ports;
  StringMap env;
  std::optional<Range> range;
  std::optional<Quantity> memory;
  std::optional<IntOrString> target;
  std::optional<Duration> timeout;
  std::optional<Time> not_before;
  std::optional<MicroTime> renewed;
  std::optional<Percent> share;
  Bytes blob;
  Json free_form;
  Extension extension;

  bool operator==(const GadgetSpec&) const = default;
  static void schema(Schema<GadgetSpec>& s) {
    s.describe("What the gadget should be.");
    s.field(&GadgetSpec::image)
        .describe("What it runs.")
        .required()
        .min_length(1)
        .max_length(20)
        .pattern("^[a-z:0-9]*$");
    s.field(&GadgetSpec::replicas).defaults(3).minimum(0).maximum(10);
    s.field(&GadgetSpec::mode).defaults(Mode::auto_);
    s.field(&GadgetSpec::ratio).above(0).below(1);
    s.field(&GadgetSpec::storage_class).rename("storage-class").max_length(63).immutable();
    s.field(&GadgetSpec::tier).one_of({"gold", "silver"});
    s.field(&GadgetSpec::tags).list_set().min_items(1).max_items(3).items().max_length(5);
    s.field(&GadgetSpec::ports).list_map({"name"});
    s.field(&GadgetSpec::env).max_items(2).items().format("ipv4");
    s.field(&GadgetSpec::timeout).defaults(90s);
    s.field(&GadgetSpec::extension).preserve_unknown_fields();
  }
};
TROUPE_FIELDS(GadgetSpec, image, replicas, mode, ratio, default_, storage_class, tier, tags, ports, env,
              range, memory, target, timeout, not_before, renewed, share, blob, free_form, extension)

struct GadgetStatus {
  std::optional<int> replicas;
  std::vector<Condition> conditions;
  bool operator==(const GadgetStatus&) const = default;
};
TROUPE_FIELDS(GadgetStatus, replicas, conditions)

struct Gadget {
  static inline const Kind kind{.api_version = "test.example.com/v2", .name = "Gadget"};
  Metadata metadata;
  GadgetSpec spec;
  GadgetStatus status;

  bool operator==(const Gadget&) const = default;
  static void crd(CrdOptions& c) {
    c.short_names = {"gd"};
    c.categories = {"toys"};
    c.columns = {{.name = "Image", .json_path = ".spec.image"},
                 {.name = "Wanted", .type = "integer", .json_path = ".spec.replicas", .priority = 1}};
    c.scale.emplace();
    c.extra_versions = {{.name = "v2beta1"}, {.name = "v2alpha1", .served = false}};
  }
};
TROUPE_FIELDS(Gadget, metadata, spec, status)

struct OldGadget {
  static inline const Kind kind{.api_version = "test.example.com/v1", .name = "Gadget"};
  Metadata metadata;
  GadgetSpec spec;
  GadgetStatus status;

  static void crd(CrdOptions& c) { c.deprecation_warning = "gadgets have moved to v2"; }
};
TROUPE_FIELDS(OldGadget, metadata, spec, status)

}  // namespace gadgets
