// Files that the build puts into the program.
#pragma once

#include <string_view>

namespace troupe::cli {

extern const std::string_view completion_script;

// Those of examples/starter.
extern const std::string_view starter_header;
extern const std::string_view starter_main;
extern const std::string_view starter_test;
extern const std::string_view starter_cmake;
extern const std::string_view starter_sample;
extern const std::string_view starter_readme;

}  // namespace troupe::cli
