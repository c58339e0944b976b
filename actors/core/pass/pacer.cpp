#include <algorithm>
#include <ranges>

#include <nlohmann/json.hpp>

#include <troupe/actors/core/pass/pacer.hpp>

namespace troupe::detail {
namespace {

constexpr int writes_until_busy = 3;
constexpr int free_repeats = 4;
// After an edit a repeat counts for less, but not for nothing: the rival may be making the edits.
constexpr int heat_of_a_repeat = 8;
constexpr int heat_of_a_repeat_after_an_edit = 1;
constexpr std::size_t contents_per_writer = 8;
constexpr Duration longest_delay = 30s;
// Writes that are further apart are no fight; once there is one, it takes longer to end.
constexpr Duration calm = 12s;
constexpr Duration calm_after_a_fight = 70s;

bool is_time(std::string_view text) {
  return text.size() >= 20 && text.size() <= 35 && text[4] == '-' && text[7] == '-' && text[10] == 'T';
}

void mask_times(Json& value) {
  if (value.is_structured()) {
    for (auto& part : value) mask_times(part);
  } else if (const auto* text = value.get_ptr<const std::string*>(); text != nullptr && is_time(*text)) {
    value = "";
  }
}

void drop_bookkeeping(Json& object) {
  if (!object.is_object() || !object.contains("metadata") || !object["metadata"].is_object()) return;
  for (const auto* field : {"resourceVersion", "generation", "managedFields", "uid", "name"})
    object["metadata"].erase(field);
}

std::size_t hash_of(const Json& value) { return std::hash<std::string>()(to_text(value)); }

}  // namespace

void Pacer::Content::read(const Write& write, const Object& base) {
  if (write.verb == Verb::remove) return;
  auto sent = parse_json(write.body);
  if (write.verb == Verb::json_patch) {
    std::erase_if(sent.get_ref<Json::array_t&>(), [](const Json& step) {
      return step.is_object() && step.value("path", Json()) == "/metadata/resourceVersion";
    });
    body = hash_of(sent);
    return;
  }
  drop_bookkeeping(sent);
  body = hash_of(sent);
  // A rival may change other fields as it goes, and a writer may date what it writes.
  auto before = base ? base.tree() : Json::object();
  drop_bookkeeping(before);
  auto after = write.verb == Verb::update ? Json::object() : before;
  after.merge_patch(sent);
  mask_times(before);
  mask_times(after);
  if (before != after) change = hash_of(merge_patch_between(before, after));
}

// A pass may write its target several times, so it is compared with the whole of the last one. Passes before
// that count only in a known fight: edits that go back and forth would match them.
int Pacer::Fight::heat_of(const Content& content) const {
  const auto found = by_writer.find(content.writer);
  if (found == by_writer.end()) return 0;
  std::optional<std::uint64_t> last_pass;
  for (const auto& earlier : found->second | std::views::reverse) {
    if (earlier.pass == content.pass) continue;
    if (!last_pass) last_pass = earlier.pass;
    const bool same_input = earlier.input == content.input;
    if (earlier.pass != last_pass && !(told && same_input)) break;
    if (earlier.body != content.body && (content.change == 0 || earlier.change != content.change)) continue;
    if (same_input || (told && content.body != 0)) return heat_of_a_repeat;
    return content.body == 0 ? 0 : heat_of_a_repeat_after_an_edit;
  }
  return 0;
}

bool Pacer::Target::is_calm(Instant now) const {
  return now - last_write > (fight && fight->told ? calm_after_a_fight : calm);
}

bool Pacer::is_busy(std::size_t target, Instant now) {
  const std::scoped_lock lock(mutex_);
  const auto found = targets_.find(target);
  return found != targets_.end() && found->second.fight && !found->second.is_calm(now);
}

std::optional<Pacer::Delay> Pacer::delay(std::size_t target, const Content& content, Instant now) {
  const std::scoped_lock lock(mutex_);
  const auto found = targets_.find(target);
  if (found == targets_.end() || !found->second.fight) return std::nullopt;
  Fight& fight = *found->second.fight;
  const int excess = fight.heat / heat_of_a_repeat - free_repeats;
  if (excess < 0 || fight.heat_of(content) == 0) return std::nullopt;
  const auto wait = std::min<Duration>(1s * (1 << std::min(excess, 5)), longest_delay);
  const auto due = found->second.last_write + wait;
  if (due <= now) return std::nullopt;
  return Delay{due, now - fight.began, !std::exchange(fight.told, true), fight.rival};
}

void Pacer::name_rival(std::size_t target, std::string rival) {
  const std::scoped_lock lock(mutex_);
  const auto found = targets_.find(target);
  if (found != targets_.end() && found->second.fight) found->second.fight->rival = std::move(rival);
}

void Pacer::stored(std::size_t target, const std::optional<Content>& content, Instant now) {
  const std::scoped_lock lock(mutex_);
  if (now >= next_sweep_) {
    boost::unordered::erase_if(targets_, [now](const auto& entry) { return entry.second.is_calm(now); });
    targets_.rehash(0);
    next_sweep_ = now + calm;
  }
  Target& known = targets_[target];
  if (known.is_calm(now)) known = {};
  known.last_write = now;
  if (!known.fight && ++known.writes == writes_until_busy) known.fight = std::make_unique<Fight>(now);
  if (!known.fight || !content) return;
  known.fight->heat += known.fight->heat_of(*content);
  auto& last = known.fight->by_writer[content->writer];
  if (last.size() == contents_per_writer) last.erase(last.begin());
  last.push_back(*content);
}

}  // namespace troupe::detail
