// `fieldsV1` mirrors the object: "f:NAME" is a member, "k:{KEY}" an element of a keyed list, "v:VALUE" one of
// a set, and "." the node itself. A node that is `{}` is owned as one value.
#include <algorithm>
#include <forward_list>
#include <unordered_map>
#include <vector>

#include <boost/container/small_vector.hpp>

#include <troupe/k8s/client/managed_fields.hpp>
#include <troupe/k8s/client/stored_form.hpp>

namespace troupe {
namespace {

using detail::Place;

/// The members of an object, read once, for look-ups that do not scan it again.
class Members {
 public:
  struct Entry {
    std::string_view name;
    JsonView value;
  };
  static constexpr std::size_t few = 16;
  using Entries = boost::container::small_vector<Entry, few>;

  /// Keeps those whose names start with `prefix`, without it.
  explicit Members(JsonView object, std::string_view prefix = {}) {
    for (const auto& [quoted, value] : object.members()) {
      auto name = quoted.raw_string();
      if (name.contains('\\')) name = unescaped_.emplace_front(quoted.string());
      if (name.starts_with(prefix)) entries_.push_back({name.substr(prefix.size()), value});
    }
    if (entries_.size() > few) std::ranges::sort(entries_, {}, &Entry::name);
  }

  JsonView operator[](std::string_view name) const {
    const auto found = entries_.size() > few ? std::ranges::lower_bound(entries_, name, {}, &Entry::name)
                                             : std::ranges::find(entries_, name, &Entry::name);
    return found != end() && found->name == name ? found->value : JsonView();
  }
  bool contains(std::string_view name) const { return !(*this)[name].text().empty(); }
  Entries::const_iterator begin() const { return entries_.begin(); }
  Entries::const_iterator end() const { return entries_.end(); }

 private:
  Entries entries_;
  std::forward_list<std::string> unescaped_;
};

bool is_ignored(const Place& place) {
  const auto name = place.name;
  if (place.depth == 1) return name == "apiVersion" || name == "kind" || name == "status";
  return place.in_metadata() && (name == "name" || name == "namespace" || name == "uid" ||
                                 name == "resourceVersion" || name == "creationTimestamp");
}

/// The name under which the server stores the member at `place`.
std::string_view stored_name(const Place& place) {
  return place.built_in && place.depth == 1 && place.name == "stringData" ? "data" : place.name;
}

bool same_atomic(JsonView intent, JsonView live, const Place& place) {
  if (intent.text() == live.text() && place.parent != "stringData") return true;
  if (intent.is_array() && live.is_array()) {
    return std::ranges::equal(intent.elements(), live.elements(), [&](JsonView sent, JsonView stored) {
      return same_atomic(sent, stored, place);
    });
  }
  if (!place.built_in || intent.empty() || !intent.is_object() || !live.is_object()) {
    return is_stored_as(intent, live, place);
  }
  const Members sent(intent);
  const Members stored(live);
  const auto is_there = [&](const Members::Entry& member) {
    return same_atomic(member.value, stored[member.name], place.child(member.name));
  };
  const auto is_expected = [&](const Members::Entry& member) {
    return sent.contains(member.name) || is_default(member.value, place.child(member.name));
  };
  return std::ranges::all_of(sent, is_there) && std::ranges::all_of(stored, is_expected);
}

bool is_subset(JsonView intent, JsonView live, const Place& place) {
  if (intent.is_object() && live.is_object()) {
    const Members stored(live);
    return std::ranges::all_of(Members(intent), [&](const Members::Entry& member) {
      const auto child = place.child(member.name);
      return is_ignored(child) || is_subset(member.value, stored[stored_name(child)], child);
    });
  }
  if (!intent.is_array() || !live.is_array()) return is_stored_as(intent, live, place);
  const auto matches = [&](JsonView sent, JsonView stored) { return is_subset(sent, stored, place); };
  if (!place.in_metadata()) return std::ranges::equal(intent.elements(), live.elements(), matches);
  // Owner references and finalizers are shared with other controllers.
  return std::ranges::all_of(intent.elements(), [&](JsonView sent) {
    return std::ranges::any_of(live.elements(), [&](JsonView stored) { return matches(sent, stored); });
  });
}

bool is_owned(JsonView intent, JsonView live, JsonView fields, const Place& place);

bool members_are_owned(JsonView intent, JsonView live, JsonView fields, const Place& place) {
  const Members sent(intent);
  const Members stored(live);
  const Members owned(fields, "f:");
  const auto is_still_wanted = [&](const Members::Entry& member) {
    return sent.contains(member.name) || is_ignored(place.child(member.name));
  };
  const auto is_ours = [&](const Members::Entry& member) {
    const auto child = place.child(member.name);
    return is_ignored(child) || is_owned(member.value, stored[stored_name(child)], owned[member.name], child);
  };
  return std::ranges::all_of(owned, is_still_wanted) && std::ranges::all_of(sent, is_ours);
}

/// Tells the elements of one list apart: by the fields of its key or, in a set, by their value.
class ElementIdentity {
 public:
  explicit ElementIdentity(JsonView any_key) {
    for (const auto& member : any_key.members()) names_.push_back(member.name.string());
  }

  /// With `fields`, leaves out the parts of the key that we do not own: those the server has defaulted.
  std::string of(JsonView element, JsonView fields = {}) const {
    if (names_.empty()) return spell(element);
    std::string identity;
    for (const auto& name : names_) {
      identity += spell(fields.empty() || fields["f:" + name] ? element[name] : JsonView());
    }
    return identity;
  }

 private:
  static std::string spell(JsonView value) {
    const auto text = value.is_string() ? '"' + value.string() : std::string(value.text());
    return std::to_string(text.size()) + ':' + text;
  }

  std::vector<std::string> names_;
};

bool elements_are_owned(JsonView intent, JsonView live, JsonView fields, const Place& place) {
  const Members keyed(fields, "k:");
  const Members in_set(fields, "v:");
  const bool is_set = keyed.begin() == keyed.end();
  const ElementIdentity identity(is_set ? JsonView() : JsonView(keyed.begin()->name));

  std::unordered_map<std::string, Members::Entry> owned;
  for (const auto& entry : is_set ? in_set : keyed) {
    if (!owned.emplace(identity.of(JsonView(entry.name), entry.value), entry).second) return false;
  }
  // One pass over the live list, which also shows that our elements are in the intended order.
  auto stored = live.elements().begin();
  for (const auto sent : intent.elements()) {
    const auto entry = owned.extract(identity.of(sent));
    if (!entry) return false;
    const auto wanted = identity.of(JsonView(entry.mapped().name));
    while (stored != std::default_sentinel && identity.of(*stored) != wanted) ++stored;
    if (stored == std::default_sentinel || !is_owned(sent, *stored, entry.mapped().value, place))
      return false;
  }
  return owned.empty();
}

bool is_owned(JsonView intent, JsonView live, JsonView fields, const Place& place) {
  if (!fields) {
    // The server records no owner for an empty keyed list, nor for a map that holds only such.
    if (intent.text() == "[]") return is_stored_as(intent, live, place) || is_merged(place);
    return intent.is_object() && !intent.empty() && (live.is_object() || place.built_in) &&
           members_are_owned(intent, live, fields, place);
  }
  if (fields.empty()) {
    if (intent.text() == "{}" && live.is_object() && is_merged(place)) return true;
    return same_atomic(intent, live, place);
  }
  if (intent.is_object()) return members_are_owned(intent, live, fields, place);
  return intent.is_array() && elements_are_owned(intent, live, fields, place);
}

}  // namespace

bool is_applied(JsonView intent, const Object& live, std::string_view manager) {
  if (!live || live.partial() || !intent.is_object()) return false;
  const Place root{.built_in = detail::is_built_in(live["apiVersion"].raw_string())};
  for (const auto entry : live.metadata()["managedFields"].elements()) {
    if (!entry["manager"].is(manager)) continue;
    if (const auto fields = entry["fieldsV1"]) return members_are_owned(intent, live.view(), fields, root);
  }
  return is_subset(intent, live.view(), root);
}

bool needs_migration(const Object& live, std::span<const std::string> old_managers) {
  return std::ranges::any_of(live.metadata()["managedFields"].elements(), [&](JsonView entry) {
    const auto manager = entry["manager"];
    return std::ranges::any_of(old_managers, [&](const auto& name) { return manager.is(name); }) &&
           !entry["fieldsV1"];
  });
}

}  // namespace troupe
