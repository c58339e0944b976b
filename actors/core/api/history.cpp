#include <array>

#include <troupe/actors/core/api/history.hpp>

namespace troupe {

std::string_view Cause::str() const {
  constexpr std::array names{"start", "change", "outside", "requeue", "retry", "resync", "check"};
  return detail_ ? std::string_view(*detail_) : names.at(static_cast<std::size_t>(type_));
}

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
