// What the commands do alike with their arguments.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <troupe/config/settings.hpp>

namespace troupe::cli {

bool asks_for_help(std::string_view argument);

/// Takes out the first word that is neither a flag nor a flag's value; empty if there is none.
std::string take_operand(std::vector<std::string>& arguments);

/// Sets the targets of `settings`. False if it has answered --help or --version instead.
bool read_arguments(Settings& settings, std::string usage, std::string description,
                    std::vector<std::string> arguments);

}  // namespace troupe::cli
