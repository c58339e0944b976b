// The admin listener's answers. They hold names, counts and errors, and never an object's content.
#pragma once

#include <troupe/runtime/admin/observed.hpp>

namespace troupe::admin {

Task<Json> status_view(const Observed& observed);
Task<Json> objects_view(const Observed& observed, Inquiry inquiry);
/// The reconcilers of one object, each with its recent passes.
Task<Json> why_view(const Observed& observed, Inquiry inquiry);

}  // namespace troupe::admin
