// The KusciaTask for a step of a job. Nothing here reads or writes a cluster.
#pragma once

#include <troupe/actors/kuscia/common/sides.hpp>
#include <troupe/actors/kuscia/jobs/kinds.hpp>

namespace troupe::kuscia {

/// `image` is the step's; it is needed only for parties with resources. Throws Error for a party without a
/// Namespace.
KusciaTask new_task(const KusciaJob& job, const Step& step, const Sides& sides,
                    const std::optional<AppImage>& image);

}  // namespace troupe::kuscia
