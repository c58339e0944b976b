#include <fmt/format.h>

#include <troupe/actors/core/fleet/stamp.hpp>
#include <troupe/base/result_of.hpp>

namespace troupe {

bool is_copy(const Object& object) {
  return static_cast<bool>(object.metadata()["annotations"][annotation::hub]);
}

std::optional<Stamp> Stamp::of(const Object& copy) {
  if (!is_copy(copy)) return std::nullopt;
  const auto text = copy.metadata()["annotations"][annotation::hub].string();
  const auto slash = text.find('/');
  const auto at = text.find('@', slash);
  // One that cannot be read is no hub's, and so not ours.
  if (at == std::string::npos) return Stamp();
  return Stamp{text.substr(0, slash), text.substr(slash + 1, at - slash - 1), text.substr(at + 1)};
}

std::string Stamp::str() const { return fmt::format("{}/{}@{}", ns, uid, version); }

Provenance HubIdentity::provenance_of(const Object& copy) const {
  const auto stamp = Stamp::of(copy);
  if (!stamp) return Provenance::unstamped;
  if (uid.empty() && !going) {
    throw Error(fmt::format("cannot tell whose copy {} {} is without the right to get the hub's namespace {}",
                            copy.kind().name, copy.key().str(), ns));
  }
  const bool ours = !stamp->uid.empty() && (stamp->uid == uid || replaces.contains(stamp->uid));
  return ours ? Provenance::ours : Provenance::other_hub;
}

void HubIdentity::require_not_foreign(const Object& copy) const {
  if (provenance_of(copy) == Provenance::other_hub) throw Error(describe_foreign(copy));
}

std::string HubIdentity::describe_foreign(const Object& copy) const {
  const auto theirs = Stamp::of(copy).value_or(Stamp()).uid;
  auto text =
      fmt::format("{} {} already exists and is another hub's copy", copy.kind().name, copy.key().str());
  // Whoever can write the copy chooses this text, and a person is asked to run it.
  if (!theirs.empty() && theirs.find_first_not_of("0123456789abcdef-") == std::string::npos) {
    auto all = replaces;
    all.insert(theirs);
    text +=
        fmt::format("; if this hub replaces that one, run: kubectl annotate --overwrite namespace {} {}={}",
                    ns, annotation::replaces, fmt::join(all, ","));
  }
  return text;
}

Result<Time> time_in(JsonView text) {
  return result_of([&] { return std::chrono::floor<std::chrono::seconds>(parse_time(trim(text.string()))); });
}

std::optional<Time> held_since(const Object& copy) {
  const auto mark = copy.metadata()["annotations"][annotation::held];
  if (!mark) return std::nullopt;
  return time_in(mark).value_or(Time());
}

}  // namespace troupe
