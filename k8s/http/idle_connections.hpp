#pragma once

#include <cstddef>
#include <list>
#include <memory>

#include <troupe/k8s/http/connection.hpp>

namespace troupe {

/// Connections kept for the next request, on one strand. One that the server closes is dropped at once.
class IdleConnections {
 public:
  IdleConnections(std::shared_ptr<Strand> strand, std::size_t capacity, Duration timeout)
      : strand_(std::move(strand)), capacity_(capacity), timeout_(timeout) {}

  void put(std::unique_ptr<Connection> connection);
  /// The one used last, so that spare ones expire. Null if there is none.
  std::unique_ptr<Connection> take();
  void clear();

 private:
  struct Entry {
    std::unique_ptr<Connection> connection;
    Instant expiry;
    Fiber watcher;
  };

  Task<> drop_when_closed(Connection& connection);
  Task<> expire();

  std::shared_ptr<Strand> strand_;
  std::size_t capacity_;
  Duration timeout_;
  std::list<Entry> entries_;  ///< Oldest first.
  Fiber expiry_;              ///< Ends when the list is empty.
};

}  // namespace troupe
