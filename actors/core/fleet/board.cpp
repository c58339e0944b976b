#include <algorithm>

#include <troupe/actors/core/fleet/board.hpp>
#include <troupe/actors/core/fleet/shard_kubeconfig.hpp>

namespace troupe {
namespace {

constexpr auto failed = ShardResult::State::failed;

bool same_error(const std::optional<Error>& left, const std::optional<Error>& right) {
  if (!left || !right) return !left && !right;
  return left->kind() == right->kind() && std::string_view(left->what()) == right->what();
}

bool same_details(const ShardResult* known, const ShardResult& result) {
  if (known == nullptr) return !result.error && result.report.empty();
  return same_error(known->error, result.error) && known->report == result.report;
}

}  // namespace

Topic Board::topic_of(const Entries::key_type& name) const {
  return make_topic(this, TopicType::key, name.first, name.second.ns, name.second.name);
}

void Board::announce(const Entries::key_type& name, const std::string& shard) const {
  if (const auto& on_work = shards_.at(shard).on_work) on_work(name.first, name.second);
}

std::shared_ptr<const Board::Assignment> Board::assignment_for(Entry& entry, const detail::Parcel& parcel,
                                                               bool last, const Origin& origin) {
  const auto origin_hash = std::hash<std::string>()(origin.uid);
  if (std::exchange(entry.origin_hash, origin_hash) != origin_hash) entry.origin_since = origin.seen;
  std::vector<const Assignment*> compared;
  const auto fits = [&](const std::shared_ptr<const Assignment>& known) {
    if (!known || std::ranges::find(compared, known.get()) != compared.end()) return false;
    compared.push_back(known.get());
    return known->last == last && known->origin.uid == origin.uid &&
           known->origin.deleted.has_value() == origin.deleted.has_value() &&
           parcel.equal(parcel.work.get(), known->parcel.work.get());
  };
  if (fits(entry.for_everyone)) return entry.for_everyone;
  for (const auto& [shard, lot] : entry.lots) {
    if (fits(lot.assignment)) return lot.assignment;
  }
  return std::make_shared<const Assignment>(parcel, ++last_version_, last, origin, entry.origin_since);
}

void Board::assign(Entries::iterator entry, const std::string& shard,
                   std::shared_ptr<const Assignment> assignment) {
  Lot& lot = entry->second.lots[shard];
  if (lot.assignment == assignment) return;
  const bool was_behind = lot.assignment && lot.state != ShardResult::State::done;
  lot = {std::move(assignment), was_behind ? lot.behind_since : executor_.now()};
  announce(entry->first, shard);
}

std::vector<ShardResult> Board::results(Entries::iterator entry, ReadSet& reader) const {
  reader.subscribe(topic_of(entry->first));
  reader.subscribe(make_topic(this, TopicType::availability));
  std::vector<ShardResult> all;
  all.reserve(entry->second.lots.size());
  for (const auto& [name, lot] : entry->second.lots) {
    if (const auto& problem = shards_.at(name).problem) {
      all.push_back({name, failed, problem});
    } else {
      all.push_back(lot.details ? *lot.details : ShardResult{name, lot.state});
    }
  }
  return all;
}

std::vector<ShardResult> Board::dispatch(const std::string& channel, const Key& key,
                                         const detail::Parcel& parcel, bool last, const Origin& origin,
                                         ReadSet& reader) {
  const std::scoped_lock lock(mutex_);
  const auto entry = entries_.try_emplace({channel, key}).first;
  const auto assignment = assignment_for(entry->second, parcel, last, origin);
  if (std::exchange(entry->second.for_everyone, assignment) != assignment) {
    for (const auto& [name, shard] : shards_) assign(entry, name, assignment);
  }
  if (!last) return results(entry, reader);
  drop_if_finished(entry);
  return {};
}

// Where no shard has labels, none that lacks them has lost them.
std::optional<Error> Board::lack_of_labels(const std::string& name) const {
  const auto shard = shards_.find(name);
  if (shard == shards_.end()) return std::nullopt;
  const auto& unknown = shard->second.unknown_labels;
  if (!unknown) return std::nullopt;
  if (!has_labels_)
    has_labels_ = std::ranges::any_of(shards_, [](const auto& each) { return !each.second.labels.empty(); });
  if (unknown->missing && !*has_labels_) return std::nullopt;
  return Error("its labels are unknown: " + unknown->why);
}

std::vector<ShardResult> Board::dispatch_to(const std::string& channel, const Key& key,
                                            const std::vector<Allotment<detail::Parcel>>& parcels,
                                            const Origin& origin, ReadSet& reader) {
  const std::scoped_lock lock(mutex_);
  const auto entry = entries_.try_emplace({channel, key}).first;
  std::map<std::string_view, std::shared_ptr<const Assignment>> wanted;
  std::vector<ShardResult> left_alone;
  for (const auto& [parcel, names, regardless_of_labels] : parcels) {
    const auto assignment = assignment_for(entry->second, parcel, false, origin);
    for (const auto& name : names) {
      auto problem = regardless_of_labels ? std::nullopt : lack_of_labels(name);
      const bool is_first = wanted.emplace(name, problem ? nullptr : assignment).second;
      if (is_first && problem) left_alone.push_back({name, failed, std::move(problem)});
    }
  }
  entry->second.for_everyone = nullptr;
  for (const auto& [name, shard] : shards_) {
    if (const auto its = wanted.find(name); its != wanted.end() && its->second) {
      assign(entry, name, its->second);
    } else if (entry->second.lots.erase(name) > 0) {
      announce(entry->first, name);
    }
  }
  auto all = results(entry, reader);
  if (left_alone.empty()) return all;
  std::ranges::move(left_alone, std::back_inserter(all));
  std::ranges::sort(all, {}, &ShardResult::shard);
  return all;
}

void Board::drop_if_finished(Entries::iterator entry) {
  const auto& for_everyone = entry->second.for_everyone;
  if (for_everyone && for_everyone->last && entry->second.lots.empty()) entries_.erase(entry);
}

void Board::withdraw(const std::string& channel, const Key& key) {
  const std::scoped_lock lock(mutex_);
  const auto entry = entries_.extract({channel, key});
  if (!entry) return;
  for (const auto& [shard, lot] : entry.mapped().lots) announce(entry.key(), shard);
}

bool Board::has_work(const std::string& channel, const Key& key) const {
  const std::scoped_lock lock(mutex_);
  return entries_.contains({channel, key});
}

bool Board::is_placed(const std::string& channel, const Key& key) const {
  const std::scoped_lock lock(mutex_);
  const auto entry = entries_.find({channel, key});
  return entry != entries_.end() && !entry->second.for_everyone;
}

std::shared_ptr<const std::vector<ShardInfo>> Board::shards(ReadSet& reader) {
  const std::scoped_lock lock(mutex_);
  reader.subscribe(make_topic(this, TopicType::collection));
  if (listing_) return listing_;
  std::vector<ShardInfo> all;
  all.reserve(shards_.size());
  for (const auto& [name, shard] : shards_)
    all.push_back({name, shard.labels, shard.unknown_labels, shard.server});
  return listing_ = std::make_shared<const std::vector<ShardInfo>>(std::move(all));
}

std::shared_ptr<const Board::Assignment> Board::assignment(const std::string& channel, const Key& key,
                                                           const std::string& shard) const {
  const std::scoped_lock lock(mutex_);
  const auto entry = entries_.find({channel, key});
  if (entry == entries_.end()) return nullptr;
  const auto lot = entry->second.lots.find(shard);
  return lot == entry->second.lots.end() ? nullptr : lot->second.assignment;
}

std::vector<Key> Board::keys(const std::string& channel, const std::string& shard) const {
  std::vector<Key> keys;
  const std::scoped_lock lock(mutex_);
  for (auto entry = entries_.lower_bound({channel, {}});
       entry != entries_.end() && entry->first.first == channel; ++entry) {
    if (entry->second.lots.contains(shard)) keys.push_back(entry->first.second);
  }
  return keys;
}

void Board::report(const std::string& channel, const Key& key, std::uint64_t version, std::uint64_t shard_id,
                   ShardResult result) {
  const std::scoped_lock lock(mutex_);
  const auto entry = entries_.find({channel, key});
  const auto shard = shards_.find(result.shard);
  if (entry == entries_.end() || shard == shards_.end() || shard->second.id != shard_id) return;
  const auto found = entry->second.lots.find(result.shard);
  if (found == entry->second.lots.end() || found->second.assignment->version != version) return;

  Lot& lot = found->second;
  if (result.state == failed) ++shard->second.errors;
  if (lot.assignment->last && result.state != failed) {
    entry->second.lots.erase(found);
    return drop_if_finished(entry);
  }
  if (lot.state == result.state && same_details(lot.details.get(), result)) return;
  if (lot.state == ShardResult::State::done) lot.behind_since = executor_.now();
  lot.state = result.state;
  lot.details =
      same_details(nullptr, result) ? nullptr : std::make_unique<const ShardResult>(std::move(result));
  if (hub_) hub_->notify(topic_of(entry->first), {CauseType::change, "shard " + shard->first + " answered"});
}

void Board::shards_changed(const std::string& why) const {
  has_labels_.reset();
  if (!hub_) return;
  const Cause cause(CauseType::change, "shard " + why);
  hub_->notify(make_topic(this, TopicType::availability), cause);
  if (!listing_) hub_->notify(make_topic(this, TopicType::collection), cause);
}

void Board::listen(const std::string& shard, std::uint64_t shard_id, OnWork on_work) {
  const std::scoped_lock lock(mutex_);
  const auto found = shards_.find(shard);
  if (found != shards_.end() && found->second.id == shard_id) found->second.on_work = std::move(on_work);
}

void Board::join(const ShardEntry& shard, std::uint64_t shard_id) {
  const std::scoped_lock lock(mutex_);
  Shard& member = shards_[shard.name];
  member = {.id = shard_id,
            .labels = shard.labels,
            .unknown_labels = shard.unknown_labels,
            .server = shard.config ? origin_of_server(shard.config->server) : member.server,
            .errors = member.errors};
  for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
    const auto earlier = entry->second.lots.extract(shard.name);
    const auto assignment = earlier ? earlier.mapped().assignment : entry->second.for_everyone;
    if (assignment) assign(entry, shard.name, assignment);
  }
  listing_ = nullptr;
  shards_changed(shard.name + " joined");
}

void Board::set_labels(const ShardEntry& shard) {
  const std::scoped_lock lock(mutex_);
  Shard& member = shards_.at(shard.name);
  if (member.labels == shard.labels && member.unknown_labels == shard.unknown_labels) return;
  member.labels = shard.labels;
  member.unknown_labels = shard.unknown_labels;
  listing_ = nullptr;
  shards_changed(shard.name + " has new labels");
}

void Board::set_warning(const std::string& shard, std::string warning) {
  const std::scoped_lock lock(mutex_);
  shards_.at(shard).warning = std::move(warning);
}

void Board::leave(const std::string& shard) {
  const std::scoped_lock lock(mutex_);
  shards_.erase(shard);
  for (auto next = entries_.begin(); next != entries_.end();) {
    next->second.lots.erase(shard);
    drop_if_finished(next++);
  }
  listing_ = nullptr;
  shards_changed(shard + " left");
}

void Board::set_problem(const std::string& shard, std::optional<Error> problem) {
  const std::scoped_lock lock(mutex_);
  Shard& member = shards_.at(shard);
  if (same_error(member.problem, problem)) return;
  member.problem = std::move(problem);
  if (member.problem) ++member.errors;
  shards_changed(shard + (member.problem ? " failed" : " recovered"));
}

void Board::wake_through(std::shared_ptr<Router> router) {
  const std::scoped_lock lock(mutex_);
  hub_ = std::move(router);
}

std::vector<ShardHealth> Board::health() const {
  const std::scoped_lock lock(mutex_);
  std::vector<ShardHealth> all;
  all.reserve(shards_.size());
  for (const auto& [name, shard] : shards_) {
    all.push_back({.name = name,
                   .labels = shard.labels,
                   .problem = shard.problem ? shard.problem->what() : "",
                   .warning = shard.warning,
                   .errors = shard.errors});
  }
  const auto now = executor_.now();
  for (const auto& [name, entry] : entries_) {
    for (const auto& [shard, lot] : entry.lots) {
      if (lot.state == ShardResult::State::done) continue;
      ShardHealth& its = *std::ranges::lower_bound(all, shard, {}, &ShardHealth::name);
      ++(lot.state == failed ? its.failing : its.waiting);
      its.lag = std::max<Duration>(its.lag, now - lot.behind_since);
    }
  }
  return all;
}

}  // namespace troupe
