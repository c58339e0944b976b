#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/kuscia/common/progress.hpp>
#include <troupe/base/error.hpp>

namespace troupe::kuscia {

void Milestone::schema(Schema<Milestone>& s) {
  s.field(&Milestone::type).required();
  s.field(&Milestone::status).required();
}

std::string_view status_of(const Milestones& milestones, std::string_view type) {
  const auto found = std::ranges::find(milestones, type, &Milestone::type);
  return found == milestones.end() ? std::string_view() : found->status;
}

void mark(Milestones& milestones, std::string type, bool reached, Time now, std::string reason,
          std::string message) {
  const auto found = std::ranges::find(milestones, type, &Milestone::type);
  auto& stored = found == milestones.end() ? milestones.emplace_back() : *found;
  Milestone wanted{std::move(type), reached ? "True" : "False", std::move(reason), std::move(message),
                   stored.last_transition_time};
  if (wanted == stored) return;
  wanted.last_transition_time = now;
  stored = std::move(wanted);
}

std::vector<PrinterColumn> time_columns(std::initializer_list<std::string_view> names) {
  std::vector<PrinterColumn> columns;
  for (const auto name : names) {
    columns.push_back(
        {.name = std::string(name),
         .type = "date",
         .json_path = fmt::format(".status.{}{}", to_lower(name.substr(0, 1)), name.substr(1))});
  }
  return columns;
}

std::optional<Time> time_in(JsonView text) {
  try {
    return decode<std::optional<Time>>(text);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string with_random_suffix(std::string_view prefix, std::uint64_t random) {
  return fmt::format("{}-{:012x}", prefix, random >> 16);
}

}  // namespace troupe::kuscia
