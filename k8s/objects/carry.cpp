#include <algorithm>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include <nlohmann/json.hpp>

#include <troupe/base/error.hpp>
#include <troupe/base/time.hpp>
#include <troupe/k8s/objects/carry.hpp>
#include <troupe/k8s/objects/quantity.hpp>

namespace troupe {
namespace {

/// The member that identifies an element of a list; null if there is none.
const char* key_member(const Json& element) {
  for (const char* name : {"uid", "name", "type", "key", "id"}) {
    if (element.contains(name) && element[name].is_primitive()) return name;
  }
  return nullptr;
}

/// Empty if it has none.
std::string key_of(const Json& element) {
  const char* name = key_member(element);
  return name == nullptr ? "" : name + to_text(element[name]);
}

template <class Parse>
bool parse_alike(const Json& left, const Json& right, Parse parse) {
  const auto text_of = [](const Json& value) {
    return value.is_string() ? value.get<std::string>() : to_text(value);
  };
  try {
    return parse(text_of(left)) == parse(text_of(right));
  } catch (const Error&) {
    return false;
  }
}

/// Whether `stored` can be what the struct read as `known`. A different scalar or key is someone else's.
bool may_be_source(const Json& known, const Json& stored) {
  if (stored.is_null()) return true;
  if (known.is_structured())
    return known.type() == stored.type() && (key_of(known).empty() || key_of(stored).empty());
  return parse_alike(known, stored, Quantity::parse) || parse_alike(known, stored, parse_duration) ||
         parse_alike(known, stored, parse_time);
}

/// Whether `after` can be an edit of `before`. With another key and other content, it is a new element,
/// which must not inherit unknown fields.
bool may_be_edit(const Json& after, const Json& before) {
  if (!after.is_structured() || after.type() != before.type()) return false;
  const char* key = key_member(after);
  if (key == nullptr || !before.contains(key)) return true;
  Json renamed = before;
  renamed[key] = after[key];
  return renamed == after;
}

/// Gives elements of one list each a different partner in another.
class Pairing {
 public:
  Pairing(const Json& from, const Json& to)
      : from_(from), to_(to), partners_(from.size()), taken_(to.size()) {
    for (std::size_t index = 0; index < std::min(from.size(), to.size()); ++index) {
      if (from[index] == to[index]) pair(index, index);
    }
  }

  void by_identity() {
    by(to_text);
    by(key_of);
  }

  /// In order if both lists have as many left over; otherwise by the distance from the last pair.
  void by_position(bool (*plausible)(const Json& from, const Json& to)) {
    const bool in_order = from_.size() == to_.size();
    std::size_t next = 0;
    for (std::size_t index = 0; index < from_.size(); ++index) {
      if (partners_[index]) {
        if (!in_order) next = *partners_[index] + 1;
        continue;
      }
      while (in_order && taken_[next]) ++next;
      if (next < to_.size() && !taken_[next] && plausible(from_[index], to_[next])) pair(index, next);
      ++next;
    }
  }

  std::optional<std::size_t> partner(std::size_t from_index) const { return partners_[from_index]; }
  bool taken(std::size_t to_index) const { return taken_[to_index]; }

 private:
  void pair(std::size_t from_index, std::size_t to_index) {
    partners_[from_index] = to_index;
    taken_[to_index] = true;
  }

  void by(std::string (*identity)(const Json&)) {
    std::unordered_map<std::string, std::vector<std::size_t>> waiting;
    for (auto index = to_.size(); index-- > 0;) {
      if (!taken_[index]) waiting[identity(to_[index])].push_back(index);
    }
    waiting.erase("");
    for (std::size_t index = 0; index < from_.size(); ++index) {
      const auto found = partners_[index] ? waiting.end() : waiting.find(identity(from_[index]));
      if (found == waiting.end() || found->second.empty()) continue;
      pair(index, found->second.back());
      found->second.pop_back();
    }
  }

  const Json& from_;
  const Json& to_;
  std::vector<std::optional<std::size_t>> partners_;
  std::vector<bool> taken_;
};

Json carry_list(const Json& original, const Json& before, const Json& after) {
  Pairing sources(before, original);
  sources.by_identity();
  sources.by_position(may_be_source);
  Pairing edits(after, before);
  edits.by_identity();
  edits.by_position(may_be_edit);

  Json result = Json::array();
  for (std::size_t index = 0; index < after.size(); ++index) {
    const auto old = edits.partner(index);
    if (const auto source = old ? sources.partner(*old) : std::nullopt) {
      result.push_back(carry_unknown_fields(original[*source], before[*old], after[index]));
    } else if (!old || before[*old] != after[index]) {
      result.push_back(after[index]);
    }
  }

  // What others added since `before` stays, unless the edit added the same.
  Json added = Json::array();
  for (std::size_t index = 0; index < original.size(); ++index) {
    if (!sources.taken(index)) added.push_back(original[index]);
  }
  Pairing twins(added, result);
  twins.by_identity();
  for (std::size_t index = 0; index < added.size(); ++index) {
    if (const auto twin = twins.partner(index)) {
      result[*twin] = carry_unknown_fields(added[index], nullptr, result[*twin]);
    } else {
      result.push_back(added[index]);
    }
  }
  return result;
}

bool holds_nothing(const Json& value) {
  if (value.is_object()) return std::ranges::all_of(value, holds_nothing);
  return value.empty() || (value.is_string() && value.get_ref<const std::string&>().empty());
}

Json carry_object(const Json& original, const Json& before, const Json& after) {
  Json result = original;
  for (const auto& [name, old] : before.get_ref<const Json::object_t&>()) {
    if (after.contains(name) || !result.contains(name)) continue;
    Json& rest = result[name];
    rest = old.is_structured() ? carry_unknown_fields(rest, old, Json(old.type())) : Json();
    if (holds_nothing(rest)) result.erase(name);
  }
  const Json none;
  for (const auto& [name, value] : after.get_ref<const Json::object_t&>()) {
    const Json& old = before.contains(name) ? before[name] : none;
    if (before.contains(name) && old == value) continue;
    if (value.is_null()) {
      result.erase(name);
    } else {
      result[name] = carry_unknown_fields(result[name], old, value);
    }
  }
  return result;
}

}  // namespace

Json carry_unknown_fields(const Json& original, const Json& known_before, const Json& known_after) {
  if (known_before == known_after) return original;
  if (!known_after.is_structured() || original.type() != known_after.type()) return known_after;
  const Json empty(known_after.type());
  const Json& before = known_before.type() == known_after.type() ? known_before : empty;
  return known_after.is_object() ? carry_object(original, before, known_after)
                                 : carry_list(original, before, known_after);
}

}  // namespace troupe
