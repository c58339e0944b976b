#include <fmt/format.h>

#include <troupe/runtime/cli/arguments.hpp>
#include <troupe/runtime/program.hpp>

namespace troupe::cli {

bool asks_for_help(std::string_view argument) {
  return argument == "--help" || argument == "-h" || argument == "help";
}

std::string take_operand(std::vector<std::string>& arguments) {
  for (auto word = arguments.begin(); word != arguments.end(); ++word) {
    if (!word->starts_with('-')) {
      auto name = std::move(*word);
      arguments.erase(word);
      return name;
    }
    if (!word->contains('=') && std::next(word) != arguments.end()) ++word;
  }
  return "";
}

bool read_arguments(Settings& settings, std::string usage, std::string description,
                    std::vector<std::string> arguments) {
  const auto answer = settings.parse({.program = std::move(usage),
                                      .description = std::move(description),
                                      .version = fmt::format("troupe {}", version()),
                                      .arguments = std::move(arguments),
                                      .environment = process_environment()});
  if (answer) fmt::print("{}", *answer);
  return !answer;
}

}  // namespace troupe::cli
