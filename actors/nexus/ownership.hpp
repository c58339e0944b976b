// Whose an object on a shard is, and the labels and owner references that say so.
#pragma once

#include <troupe/actors/nexus/kinds.hpp>
#include <troupe/actors/nexus/options.hpp>

namespace troupe::nexus {

enum class Labelled : std::uint8_t { no, ours, other_hub };

Labelled labelled(const Object& object, const Options& options);
/// Both labels, with our present alias.
bool has_labels(const Object& copy, const Options& options);
void add_labels(Json& copy, const Options& options);
/// The kind, namespace and name of a hub object: none of its other metadata is copied.
Json blank_copy(const Object& original);

using Owners = std::vector<OwnerReference>;

Owners owners_of(const Object& object);
/// Appends a reference in the original's shape, with neither `controller` nor `blockOwnerDeletion`, if there
/// is none.
void add_owner(Owners& owners, const Object& algorithm);
/// Null unless it refers to an algorithm.
const Kind* algorithm_kind_of(const OwnerReference& owner);
/// Throws a conflict, which is retried quietly, if the server no longer has this algorithm. Call it before
/// making one an owner: the garbage collector undoes a reference to a dead one at once, and may delete the
/// source.
Task<> require_alive(Context& ctx, const Object& algorithm);
void set_owners(Json& object, const Owners& owners);

}  // namespace troupe::nexus
