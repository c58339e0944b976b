#pragma once

#include <mutex>

#include <troupe/runtime/manager.hpp>

namespace troupe {

/// A manager as its listeners see it: they start before it, and may outlast it. Safe on any thread.
class Observed {
 public:
  explicit Observed(std::shared_ptr<Host> host) : host_(std::move(host)) {}

  Handle observe(const Manager& manager) {
    set(&manager);
    return Handle([this] { set(nullptr); });
  }
  Host& host() const { return *host_; }
  std::vector<FamilyStatus> families() const {
    const std::scoped_lock lock(mutex_);
    return manager_ != nullptr ? manager_->families() : std::vector<FamilyStatus>();
  }
  std::optional<std::string> not_ready() const {
    const std::scoped_lock lock(mutex_);
    return manager_ != nullptr ? manager_->not_ready() : "starting";
  }

 private:
  void set(const Manager* manager) {
    const std::scoped_lock lock(mutex_);
    manager_ = manager;
  }

  std::shared_ptr<Host> host_;
  mutable std::mutex mutex_;
  const Manager* manager_ = nullptr;
};

}  // namespace troupe
