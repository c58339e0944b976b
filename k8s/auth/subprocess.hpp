#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include <troupe/base/text.hpp>

namespace troupe {

struct Subprocess {
  std::filesystem::path program;
  std::vector<std::string> args;
  StringMap environment;
  bool interactive = false;  ///< It gets our standard input; otherwise an empty one.
  std::size_t max_output_bytes = std::size_t{1} << 20;
};

/// `command` itself if it holds a slash, else the first match in the PATH of `environment`.
std::optional<std::filesystem::path> find_program(const std::string& command, const StringMap& environment);

/// Runs it with no shell and returns its standard output; its standard error is ours. Blocks.
/// Throws Error unless it exits with status 0. A request to stop kills it.
std::string run_for_output(const Subprocess& process, const std::stop_token& stop);

}  // namespace troupe
