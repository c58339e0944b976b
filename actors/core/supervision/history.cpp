#include <troupe/actors/core/supervision/history.hpp>

namespace troupe {

void History::add(PassRecord record) {
  const std::scoped_lock lock(mutex_);
  if (records_.size() == capacity) records_.pop_front();
  records_.push_back(std::move(record));
}

std::vector<PassRecord> History::recent() const {
  const std::scoped_lock lock(mutex_);
  return {records_.begin(), records_.end()};
}

}  // namespace troupe
