#include <nlohmann/json.hpp>

#include <troupe/actors/core/pass/pacer.hpp>

namespace troupe::detail {
namespace {

constexpr int writes_until_busy = 3;
constexpr int free_repeats = 4;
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
  for (const auto* field : {"resourceVersion", "generation", "managedFields", "uid"})
    object["metadata"].erase(field);
}

std::size_t hash_of(const Json& value) { return std::hash<std::string>()(to_text(value)); }

}  // namespace

Pacer::Content Pacer::Content::of(const Write& write, const Object& base, std::size_t writer,
                                  std::size_t input) {
  if (write.verb == Verb::remove) return {writer, input};
  auto body = parse_json(write.body);
  if (write.verb == Verb::json_patch) {
    std::erase_if(body.get_ref<Json::array_t&>(), [](const Json& step) {
      return step.is_object() && step.value("path", Json()) == "/metadata/resourceVersion";
    });
    return {writer, input, hash_of(body)};
  }
  drop_bookkeeping(body);
  Content content{writer, input, hash_of(body)};
  // A rival may change other fields as it goes, and a writer may date what it writes.
  auto before = base ? base.tree() : Json::object();
  drop_bookkeeping(before);
  auto after = write.verb == Verb::update ? Json::object() : before;
  after.merge_patch(body);
  mask_times(before);
  mask_times(after);
  if (before != after) content.change = hash_of(merge_patch_between(before, after));
  return content;
}

bool Pacer::Fight::is_repeat(const Content& content) const {
  const auto last = last_of_writer.find(content.writer);
  return last != last_of_writer.end() && last->second.input == content.input &&
         (last->second.body == content.body ||
          (content.change != 0 && last->second.change == content.change));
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
  if (fight.repeats < free_repeats || !fight.is_repeat(content)) return std::nullopt;
  const auto wait = std::min<Duration>(1s * (1 << std::min(fight.repeats - free_repeats, 5)), longest_delay);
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
  if (known.fight->is_repeat(*content)) ++known.fight->repeats;
  known.fight->last_of_writer[content->writer] = *content;
}

}  // namespace troupe::detail
