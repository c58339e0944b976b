#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <troupe/base/time.hpp>
#include <troupe/k8s/objects/kind.hpp>

namespace troupe {

enum class CauseType : std::uint8_t {
  start,    ///< The object was there when its cache was first filled.
  change,   ///< The object changed, or something that the last pass read.
  outside,  ///< A key source named it.
  requeue,  ///< The last pass asked for it.
  retry,    ///< The last pass failed.
  resync,
  check  ///< Someone asked whether all is done.
};

/// What woke a reconciler. Of triggers that collapse into one pass, the first.
class Cause {
 public:
  Cause(CauseType type = CauseType::start) : type_(type) {}
  Cause(CauseType type, std::string detail)
      : detail_(std::make_shared<const std::string>(std::move(detail))), type_(type) {}

  CauseType type() const { return type_; }
  /// Such as "ConfigMap default/settings changed", or "retry".
  std::string_view str() const;

 private:
  std::shared_ptr<const std::string> detail_;
  CauseType type_;
};

enum class PassResult : std::uint8_t {
  done,
  again,
  after,
  stale,  ///< It stopped to wait for a live read.
  failed,
  failed_for_good,
  timed_out,
  cancelled  ///< The Lease was lost, or the shutdown grace ran out.
};

struct PassRecord {
  std::string controller;
  std::string cluster;
  Key key;
  Cause cause;
  MicroTime started;
  Duration took{};
  std::vector<std::string> writes;  ///< Such as "create ConfigMap default/w-1"; never an object's content.
  PassResult result = PassResult::done;
  std::string error;
  std::size_t queued = 0;  ///< How many objects were waiting when it began.
  std::string reads;       ///< A line for each, such as "ConfigMap default/settings".
};

}  // namespace troupe
