#pragma once

#include <troupe/base/json.hpp>

namespace troupe::cli {

/// The same CRD, under which the server keeps the fields that its schemas do not name, at every level.
Json keeping_unknown_fields(Json crd);

}  // namespace troupe::cli
