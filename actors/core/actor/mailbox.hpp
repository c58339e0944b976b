#pragma once

#include <functional>
#include <memory>

#include <troupe/base/error.hpp>
#include <troupe/base/executor.hpp>

namespace troupe {

/// The CAF actor under each of ours. It runs on the threads of the executor that it was made for.
class Mailbox : public Strand {
 public:
  /// Is called on the mailbox when it ends, with the error if a job threw. Later jobs are dropped.
  using OnExit = std::move_only_function<void(const Error* crash)>;

  static std::shared_ptr<Mailbox> open(Executor& executor, OnExit on_exit);
  /// Ends it after the jobs already posted.
  virtual void close() = 0;
};

}  // namespace troupe
