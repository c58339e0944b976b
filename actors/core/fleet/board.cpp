#include <algorithm>

#include <troupe/actors/core/fleet/board.hpp>

namespace troupe {
namespace {

bool same_error(const std::optional<Error>& left, const std::optional<Error>& right) {
  if (!left || !right) return !left && !right;
  return left->kind() == right->kind() && std::string_view(left->what()) == right->what();
}

}  // namespace

Topic Board::topic_of(const Entries::key_type& name) const {
  return make_topic(this, TopicType::key, name.first, name.second.ns, name.second.name);
}

void Board::announce(const Entries::key_type& name) const {
  for (const auto& [shard_name, shard] : shards_) {
    if (shard.on_work) shard.on_work(name.first, name.second);
  }
}

std::vector<ShardResult> Board::dispatch(const std::string& channel, const Key& key, detail::Parcel parcel,
                                         bool last, ReadSet& reader) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.try_emplace({channel, key}).first;
  Entry& entry = found->second;
  if (!entry.parcel.work || entry.last != last || !parcel.equal(parcel.work.get(), entry.parcel.work.get())) {
    entry = {.parcel = std::move(parcel), .version = ++last_version_, .last = last};
    announce(found->first);
  }
  if (last) {
    drop_if_finished(found);
    return {};
  }

  reader.subscribe(topic_of(found->first));
  reader.subscribe(make_topic(this, TopicType::availability));
  std::vector<ShardResult> results;
  for (const auto& [name, shard] : shards_) {
    const auto result = entry.results.find(name);
    if (shard.problem) {
      results.push_back({name, ShardResult::State::failed, shard.problem});
    } else {
      results.push_back(result == entry.results.end() ? ShardResult{name} : result->second);
    }
  }
  return results;
}

void Board::drop_if_finished(Entries::iterator entry) {
  const auto& [parcel, version, last, results] = entry->second;
  const auto is_done = [](const auto& result) { return result.second.state == ShardResult::State::done; };
  if (!last || results.size() < shards_.size() || !std::ranges::all_of(results, is_done)) return;
  announce(entries_.extract(entry).key());
}

void Board::withdraw(const std::string& channel, const Key& key) {
  const std::scoped_lock lock(mutex_);
  if (entries_.erase({channel, key}) > 0) announce({channel, key});
}

Board::Assignment Board::assignment(const std::string& channel, const Key& key) const {
  const std::scoped_lock lock(mutex_);
  const auto entry = entries_.find({channel, key});
  return entry == entries_.end()
             ? Assignment()
             : Assignment{entry->second.parcel.work, entry->second.version, entry->second.last};
}

std::vector<Key> Board::keys(const std::string& channel) const {
  std::vector<Key> keys;
  const std::scoped_lock lock(mutex_);
  for (auto entry = entries_.lower_bound({channel, {}});
       entry != entries_.end() && entry->first.first == channel; ++entry) {
    keys.push_back(entry->first.second);
  }
  return keys;
}

void Board::report(const std::string& channel, const Key& key, std::uint64_t version, std::uint64_t shard_id,
                   ShardResult result) {
  const std::scoped_lock lock(mutex_);
  const auto entry = entries_.find({channel, key});
  const auto shard = shards_.find(result.shard);
  if (entry == entries_.end() || entry->second.version != version) return;
  if (shard == shards_.end() || shard->second.id != shard_id) return;

  ShardResult& known = entry->second.results[result.shard];
  const bool same =
      known.state == result.state && same_error(known.error, result.error) && known.report == result.report;
  known = std::move(result);
  if (same) return;
  if (hub_) hub_->notify(topic_of(entry->first), {CauseType::change, "shard " + known.shard + " answered"});
  drop_if_finished(entry);
}

void Board::shards_changed(const std::string& why) const {
  if (hub_) hub_->notify(make_topic(this, TopicType::availability), {CauseType::change, "shard " + why});
}

void Board::listen(const std::string& shard, std::uint64_t shard_id, OnWork on_work) {
  const std::scoped_lock lock(mutex_);
  const auto found = shards_.find(shard);
  if (found != shards_.end() && found->second.id == shard_id) found->second.on_work = std::move(on_work);
}

void Board::join(const std::string& shard, std::uint64_t shard_id) {
  const std::scoped_lock lock(mutex_);
  shards_[shard] = {.id = shard_id};
  for (auto& [name, entry] : entries_) entry.results.erase(shard);
  shards_changed(shard + " joined");
}

void Board::leave(const std::string& shard) {
  const std::scoped_lock lock(mutex_);
  shards_.erase(shard);
  for (auto next = entries_.begin(); next != entries_.end();) {
    next->second.results.erase(shard);
    drop_if_finished(next++);
  }
  shards_changed(shard + " left");
}

void Board::set_problem(const std::string& shard, std::optional<Error> problem) {
  const std::scoped_lock lock(mutex_);
  auto& known = shards_.at(shard).problem;
  if (same_error(known, problem)) return;
  known = std::move(problem);
  shards_changed(shard + (known ? " failed" : " recovered"));
}

void Board::wake_through(std::shared_ptr<Router> router) {
  const std::scoped_lock lock(mutex_);
  hub_ = std::move(router);
}

}  // namespace troupe
