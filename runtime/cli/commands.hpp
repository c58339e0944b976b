#pragma once

#include <string>
#include <vector>

namespace troupe::cli {

/// Each takes what follows its name, and returns the exit status or throws Error.
int run_command(std::vector<std::string> arguments);
int crds_command(std::vector<std::string> arguments);
int rbac_command(std::vector<std::string> arguments);
int status_command(std::vector<std::string> arguments);
int why_command(std::vector<std::string> arguments);
int optimize_command(std::vector<std::string> arguments);
int new_command(std::vector<std::string> arguments);
int completion_command(std::vector<std::string> arguments);
int sandbox_command(std::vector<std::string> arguments);

}  // namespace troupe::cli
