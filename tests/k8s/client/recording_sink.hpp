#pragma once

#include <mutex>

#include <fmt/core.h>

#include <troupe/k8s/client/reflector.hpp>

namespace troupe::test {

using Lines = std::vector<std::string>;

/// Notes what a Reflector says, as lines such as "listed a b" and "deleted a". Safe on any thread.
class RecordingSink final : public WatchSink {
 public:
  void begin_list() override { items_.clear(); }
  void list_item(const Object& object) override { items_ += " " + describe(object); }
  void listed(std::string_view /*version*/, bool went_back) override {
    add((went_back ? "went back to" : "listed") + items_);
  }
  void stored(Object object) override { add("stored " + describe(object)); }
  void deleted(Object last_state) override { add("deleted " + describe(last_state)); }
  void unserved() override { add("unserved"); }
  void trouble(const Error* error) override {
    const std::scoped_lock lock(mutex_);
    trouble_ = error != nullptr ? error->what() : "";
  }

  Lines lines() const {
    const std::scoped_lock lock(mutex_);
    return lines_;
  }
  std::string current_trouble() const {
    const std::scoped_lock lock(mutex_);
    return trouble_;
  }

 private:
  static std::string describe(const Object& object) {
    return fmt::format("{}{}", object.name(), object.partial() ? "(partial)" : "");
  }
  void add(std::string line) {
    const std::scoped_lock lock(mutex_);
    lines_.push_back(std::move(line));
  }

  mutable std::mutex mutex_;
  Lines lines_;
  std::string trouble_;
  std::string items_;
};

}  // namespace troupe::test
