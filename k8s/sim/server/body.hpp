// From a request's bytes to an object of its kind. Each function throws Refusal.
#pragma once

#include <troupe/k8s/sim/server/request.hpp>

namespace troupe::sim {

/// Checks `fieldManager`, `fieldValidation`, `force` and `dryRun`, and sets `dry_run`.
void check_write_options(Request& request);

/// The body as JSON, YAML or protobuf, as its media type says. Duplicate fields are dealt with as decode()
/// deals with unknown ones.
Json parse_body(Request& request, const Schema& schema);

/// Checks the kind, drops unknown fields and sets defaults. The request's `fieldValidation` says whether an
/// unknown field is ignored, a warning or refused.
void decode(Json& object, const Resource& resource, Request& request);

/// `current` after a patch other than an apply, decoded.
Json patched(Json current, const Resource& resource, Request& request);

/// Gives the object the request's namespace, and checks that it names nothing else.
void match_target(Json& object, const Request& request);

}  // namespace troupe::sim
