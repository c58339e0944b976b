// Turns what a client sent into what the server would store.
#pragma once

#include <troupe/base/json_view.hpp>
#include <troupe/k8s/sim/schema/schema.hpp>

namespace troupe::sim {

/// Texts such as `unknown field "spec.size"`.
using FieldWarnings = std::vector<std::string>;

/// A round trip through Go's types: drops unknown fields and zero values, writes those that Go always writes,
/// respells quantities and times, and sets defaults. Throws a 400 Refusal for a value of the wrong type.
void decode_builtin(Json& value, const Schema& schema, FieldWarnings& warnings);

/// What Go writes for a value in which nothing is set, not even defaults.
Json zero_value(const Schema& schema);

/// What becomes of a null that the schema does not allow. An apply keeps it, and validation then refuses it.
enum class Nulls : std::uint8_t { drop, keep };

/// Prunes unknown fields and sets defaults. Throws for metadata of the wrong type, and for deep nesting.
void decode_custom(Json& value, const Schema& schema, Nulls nulls, FieldWarnings& warnings);

void find_duplicate_fields(JsonView value, FieldWarnings& warnings);

}  // namespace troupe::sim
