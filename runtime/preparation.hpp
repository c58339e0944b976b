#pragma once

#include <troupe/actors/core/api/family.hpp>

namespace troupe {

class Client;

/// For a family whose declarations depend on its cluster. It runs once, before the family's CRD check and
/// Lease, while the listeners and other families are already at work, and gives the family to run instead,
/// under the same name and Lease. If it throws, that family fails. Once it has called `stand_by`, its waiting
/// no longer keeps the process from being ready.
using Preparation = std::function<Task<Family>(Client& hub, std::function<void()> stand_by)>;

void set_preparation(Family& family, Preparation preparation);
/// Null if it has none.
Preparation preparation_of(const Family& family);

}  // namespace troupe
