// Controllers that see a kind in the same way share one cache.
#pragma once

#include <troupe/actors/core/api/access.hpp>
#include <troupe/actors/kuscia/common/labels.hpp>

namespace troupe::kuscia::views {

inline const View in_cross_domain{.ns = cross_domain};
/// The ConfigMaps and Services that tasks make.
inline const View made_for_tasks{.selector = "kuscia.secretflow/task-uid"};
inline const View labels_only{.projection = {"metadata.labels"}};
/// Of a Domain.
inline const View role_only{.projection = {"spec.role"}};

}  // namespace troupe::kuscia::views
