#pragma once

#include <troupe/actors/optimize/report/report.hpp>
#include <troupe/k8s/client/client.hpp>

namespace troupe::optimize {

/// From the experiment's history or, if the embedded optimiser does not run it, from the Trials that are
/// left. Throws Error if there is no such experiment.
Task<Report> fetch_report(Client& client, Key experiment);

}  // namespace troupe::optimize
