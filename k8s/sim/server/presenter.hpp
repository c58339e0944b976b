#pragma once

#include <span>

#include <troupe/k8s/sim/server/request.hpp>

namespace troupe::sim {

/// Writes stored objects in the version and the form that a request accepts.
class Presenter {
 public:
  /// Throws a 406 Refusal if it accepts no form of JSON.
  explicit Presenter(const Request& request);

  std::string one(const Object& stored, Time now) const;
  /// `metadata` is the list's, as JSON.
  std::string list(std::span<const Object> stored, std::string_view metadata, Time now) const;
  /// An object with nothing but that metadata.
  std::string bookmark(std::string_view metadata) const;

 private:
  enum class Form : std::uint8_t { whole, metadata, table };

  std::string table(std::span<const Object> stored, std::string_view metadata, Time now) const;

  ResourcePtr resource_;
  Form form_ = Form::whole;
  std::string table_includes_;
};

}  // namespace troupe::sim
