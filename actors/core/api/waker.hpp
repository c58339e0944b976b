#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <troupe/k8s/objects/kind.hpp>

namespace troupe {

class Family;
class Router;

/// Wakes a family's reconcilers on one cluster. It may be kept, and used on any thread; once its term of
/// leadership has ended it does nothing.
class Waker {
 public:
  Waker(std::shared_ptr<Router> router, std::shared_ptr<const Family> family, bool on_shard)
      : router_(std::move(router)), family_(std::move(family)), on_shard_(on_shard) {}

  /// Wakes those whose last pass called `ctx.subscribe(signal)`. Change what they read first.
  void raise(std::string_view signal) const;
  /// Gives that key a pass. Throws Error if there is no such controller.
  void wake(std::string_view controller, Key key, std::string why) const;

 private:
  std::shared_ptr<Router> router_;
  std::shared_ptr<const Family> family_;
  bool on_shard_;
};

}  // namespace troupe
