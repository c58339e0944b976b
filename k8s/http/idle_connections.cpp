#include <troupe/base/await.hpp>
#include <troupe/k8s/http/idle_connections.hpp>

namespace troupe {

void IdleConnections::put(std::unique_ptr<Connection> connection) {
  auto& entry = entries_.emplace_back(std::move(connection), strand_->executor().now() + timeout_);
  entry.watcher = Fiber(strand_, drop_when_closed(*entry.connection));
  if (entries_.size() > capacity_) entries_.pop_front();
  if (!expiry_.running()) expiry_ = Fiber(strand_, expire());
}

std::unique_ptr<Connection> IdleConnections::take() {
  while (!entries_.empty()) {
    auto connection = std::move(entries_.back().connection);
    entries_.pop_back();
    if (connection->quiet()) return connection;
  }
  return nullptr;
}

void IdleConnections::clear() {
  entries_.clear();
  expiry_.cancel();
}

Task<> IdleConnections::drop_when_closed(Connection& connection) {
  // Data that nobody asked for spoils the connection as much as its end does.
  if (connection.input().empty()) std::ignore = co_await attempt(connection.fill(no_deadline));
  co_await sleep_for(Duration::zero());  // Lets `put` return before its entry goes.
  entries_.remove_if([&](const Entry& entry) { return entry.connection.get() == &connection; });
}

Task<> IdleConnections::expire() {
  while (!entries_.empty()) {
    const auto left = entries_.front().expiry - strand_->executor().now();
    if (left > Duration::zero()) {
      co_await sleep_for(left);
    } else {
      entries_.pop_front();
    }
  }
}

}  // namespace troupe
