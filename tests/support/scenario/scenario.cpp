#include "tests/support/scenario/scenario.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace troupe::test {

std::string ScenarioWrite::str() const {
  auto text = fmt::format("{}: {} {} {}", cluster, verb, kind, name);
  if (!subresource.empty()) text += " " + subresource;
  if (code >= 300) text += fmt::format(" ({})", code);
  return text;
}

void Scenario::start(std::vector<Family> families) {
  stop();
  families_ = std::move(families);
  launch(families_);
}

Lines Scenario::take_write_lines() {
  Lines lines;
  std::ranges::transform(take_writes(), std::back_inserter(lines), &ScenarioWrite::str);
  std::ranges::sort(lines);
  return lines;
}

}  // namespace troupe::test
