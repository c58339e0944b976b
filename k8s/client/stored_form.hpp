// How a value that is sent differs from the one that the server stores. For built-in kinds the server drops
// zeroes, fills in defaults and rewrites quantities. A field that is missing from the tables here costs a
// needless request, never a missed one.
#pragma once

#include <string_view>

#include <troupe/base/json_view.hpp>

namespace troupe::detail {

/// Where a value stands in an object. The elements of a list share the list's place.
struct Place {
  bool built_in = false;
  int depth = 0;  ///< 0 for the object itself.
  std::string_view parent;
  std::string_view name;

  Place child(std::string_view member) const { return {built_in, depth + 1, name, member}; }
  bool in_metadata() const { return depth == 2 && parent == "metadata"; }
};

bool is_built_in(std::string_view api_version);

/// The server stores `sent`, a scalar or an empty value, as `stored`, which may be absent.
bool is_stored_as(JsonView sent, JsonView stored, const Place& place);

/// The server puts `stored` here, inside an atomic value, when nothing is sent.
bool is_default(JsonView stored, const Place& place);

/// The map or list here is known to be merged by entry, so that applying an empty one clears nothing.
bool is_merged(const Place& place);

}  // namespace troupe::detail
