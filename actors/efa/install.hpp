#pragma once

#include <troupe/actors/core/api/context.hpp>
#include <troupe/actors/efa/driver.hpp>

namespace troupe::efa {

enum class Progress : std::uint8_t {
  ready,
  awaits_nodes,  ///< Node Feature Discovery has yet to scan one.
  awaits_child   ///< An object that has a child's name has yet to go, or a child's kind to be read.
};

/// Makes the missing children and applies edits of the spec, up to the first error or wait.
Task<Progress> install(Context& ctx, const Driver& driver);
/// Deletes all children in order, and does not wait for them to go.
Task<> uninstall(Context& ctx, const Driver& driver);
/// Lets the children outlast the driver. Their labels lead a later one of its name to them.
Task<> leave_installed(Context& ctx, const Driver& driver);

}  // namespace troupe::efa
