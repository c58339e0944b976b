// Whose an object on a shard is, and the labels and owner references that say so.
#pragma once

#include <troupe/actors/nexus/kinds.hpp>
#include <troupe/actors/nexus/options.hpp>

namespace troupe::nexus {

enum class Labelled : std::uint8_t { no, ours, other_hub };

Labelled labelled(const Object& object, const Options& options);
/// By its labels and its stamp together. For a channel's receiver.
Labelled whose(const Context& ctx, const Object& object, const Options& options);
/// Some hub made it, so it is no original.
bool is_any_hubs_copy(const Object& object);
std::string not_an_original(const Object& copy);
/// Our stamp and both labels, with our present alias.
bool has_marks(const Context& ctx, const Object& copy, const Options& options);
void add_marks(const Context& ctx, Json& copy, const Options& options);
/// Tells the hub that this object is someone else's, and gives the error to throw.
Error report_conflict(Context& ctx, const Object& theirs);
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
