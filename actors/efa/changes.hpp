// Children are left alone once made, so edits of the spec are found by comparing it with the one last
// applied.
#pragma once

#include <troupe/actors/efa/driver.hpp>

namespace troupe::efa {

/// The fields whose edits have yet to reach the children.
struct Changes {
  bool kmm_namespace = false;
  bool version = false;
  bool service_account = false;
  bool image = false;
  bool open_shift = false;
  bool node_selector = false;
  bool image_pull_secrets = false;

  /// The annotation while the children are being changed. It has null for those fields, so that an edit which
  /// is half applied and then reverted still differs from it.
  std::string record_meanwhile;
  std::string record_afterwards;
};

/// With no readable record, as after a take-over, nothing has changed.
Changes pending_changes(const Driver& driver);

}  // namespace troupe::efa
