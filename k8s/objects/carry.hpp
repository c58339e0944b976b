#pragma once

#include <troupe/base/json.hpp>

namespace troupe {

/// `original` with the edit that turned `known_before` into `known_after`, so that a typed edit never drops
/// what the struct does not know. `known_before` is the struct's encoding of `original` or of an earlier
/// version of it. Whatever the edit did not change keeps the value and spelling that `original` has.
///
/// Elements of lists are matched by equality, then by `uid`, `name`, `type`, `key` or `id`, then by position.
/// An object that `known_after` lacks keeps its unknown fields, since a struct is left out once its known
/// ones are empty; a null in its place removes it whole.
Json carry_unknown_fields(const Json& original, const Json& known_before, const Json& known_after);

}  // namespace troupe
