#pragma once

#include <troupe/actors/core/api/context.hpp>
#include <troupe/actors/efa/driver.hpp>

namespace troupe::efa {

/// The driver controls it, or nothing does and it has the labels and the name that the driver gives.
bool is_ours(const Driver& driver, const Object& child);

/// Logs a warning once for each driver and `subject`, since passes repeat with every change to a Node's
/// labels.
void warn_once(Context& ctx, const std::string& subject, std::string_view message, log::Fields fields);

/// One driver's children. It changes and deletes only what is_ours().
class Children {
 public:
  using Edit = std::function<void(Json&)>;

  Children(Context& ctx, const Driver& driver) : ctx_(ctx), driver_(driver) {}

  std::optional<Object> find(const Kind& kind, const Key& key);
  /// In every namespace.
  std::vector<Object> all(const Kind& kind);

  /// Creates it unless its name is taken, by whomever. False while the object of that name is being deleted.
  Task<bool> ensure(const Json& wanted);
  /// Patches in what `change` does to the whole stored object.
  Task<> edit(Object child, Edit change);
  Task<> remove(const Kind& kind, std::string reason, std::function<bool(const Object&)> is_spared = nullptr);
  /// Takes the driver off their owners, so that the garbage collector leaves them.
  Task<> orphan(const Kind& kind);

 private:
  Context& ctx_;
  const Driver& driver_;
};

}  // namespace troupe::efa
