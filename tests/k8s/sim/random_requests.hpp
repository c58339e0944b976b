#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace troupe::sim {

/// Lines of a case: writes of every sort, by a few managers, to a few objects of one kind. Any answer is
/// allowed.
std::vector<std::string> random_requests(std::uint64_t seed, int count);

}  // namespace troupe::sim
