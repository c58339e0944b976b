#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

namespace troupe::optimize::search {

/// Ascending positions of the vectors that no other beats: at most as large everywhere, and smaller
/// somewhere.
inline std::vector<std::size_t> undominated(const std::vector<std::vector<double>>& losses) {
  std::vector<std::size_t> order(losses.size());
  std::iota(order.begin(), order.end(), 0);
  // In this order, a vector can only be beaten by an earlier one.
  std::ranges::sort(order, [&](std::size_t left, std::size_t right) { return losses[left] < losses[right]; });
  std::vector<std::size_t> front;
  for (const auto position : order) {
    const auto& loss = losses[position];
    const auto beats = [&](std::size_t other) {
      return std::ranges::equal(losses[other], loss, std::less_equal());
    };
    const bool ties = !front.empty() && losses[front.back()] == loss;
    if (ties || std::none_of(front.rbegin(), front.rend(), beats)) front.push_back(position);
  }
  std::ranges::sort(front);
  return front;
}

}  // namespace troupe::optimize::search
