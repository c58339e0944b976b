// What a node's kuscia.yaml says to the controllers. Its other keys are private, so no error quotes a value.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include <troupe/base/time.hpp>

namespace troupe::kuscia {

/// A key that is left out has the original's default, but only in a file that is plainly a node's and has
/// nothing like a misspelling of that key. Otherwise its setting is unknown, and empty here.
struct NodeFile {
  std::string mode;
  std::string domain_id;
  std::optional<bool> enable_workload_approve;
  std::optional<Duration> job_retention;
  bool collect_domain_data = false;
  std::optional<Duration> domain_data_retention;
};

/// Throws ErrorKind::usage if it cannot be read, or has a value of the wrong type.
NodeFile read_node_file(const std::filesystem::path& path);

/// Each throws Error for a value that cannot be used.
void check_mode(const std::string& text);
void check_domain(const std::string& id);

}  // namespace troupe::kuscia
