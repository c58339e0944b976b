#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/base/json.hpp>

namespace troupe::sim {

struct Schema;
class Constraints;

struct Field {
  /// What a built-in kind stores for a field that was left out, or is zero: Go's rules for encoding it.
  enum class Presence : std::uint8_t { unless_empty, unless_null, null_if_absent, zero_if_absent };

  const Schema* schema = nullptr;
  Presence presence = Presence::unless_empty;
  std::shared_ptr<const Json> default_value;
  std::string_view wire_tag;  ///< Its protobuf number; "2.1" in a struct that JSON shows inline.
};

/// The shape of a value of a built-in or a custom kind: enough to decode, merge and own it.
struct Schema {
  enum class Type : std::uint8_t {
    any,
    object,
    array,
    string,
    int32,
    integer,
    number,
    boolean,
    int_or_string,
    quantity,
    time,
    micro_time,
    bytes,
  };
  enum class List : std::uint8_t { atomic, set, map };

  Type type = Type::any;
  std::map<std::string, Field, std::less<>> fields;
  const Schema* items = nullptr;  ///< Of an array, or of an object's undeclared members.
  List list = List::atomic;
  std::vector<std::string> keys;  ///< Of a List::map; sorted.
  bool atomic = false;            ///< An object that is owned and replaced whole.

  // Built-in kinds only.
  bool strategic_merge = false;  ///< A strategic patch merges this list, by `merge_key` if it has one.
  std::string merge_key;
  void (*set_defaults)(Json&) = nullptr;

  // Custom kinds only.
  bool keeps_unknown = false;
  bool nullable = false;
  bool is_resource = false;  ///< Has apiVersion, kind and metadata.
  std::shared_ptr<const Constraints> constraints;

  /// Null if the schema does not allow that member.
  const Schema* member(std::string_view name) const;
  const Schema& member_or_anything(std::string_view name) const {
    const Schema* known = member(name);
    return known != nullptr ? *known : anything();
  }
  /// Allows anything: objects are merged by member, and arrays are atomic.
  static const Schema& anything();
};

/// By Go's name for it, such as "apps/v1.Deployment". It lasts as long as the process.
const Schema& builtin_schema(std::string_view name);

/// From the text of an `openAPIV3Schema`. Servers that hold the same text share the result.
/// Throws Refusal if it is not a structural schema; `path` is where it stands in the CRD `name`.
std::shared_ptr<const Schema> custom_schema(std::string_view text, const std::string& name,
                                            const std::string& path);

}  // namespace troupe::sim
