#include <troupe/runtime/testing/shard_labels.hpp>

namespace troupe::testing {

ShardSource ShardLabels::source_of(std::vector<ShardEntry> entries) {
  return [self = shared_from_this(), entries = std::move(entries)](ShardSource::Publish publish) {
    return follow(self, entries, std::move(publish));
  };
}

Task<> ShardLabels::follow(std::shared_ptr<ShardLabels> self, std::vector<ShardEntry> entries,
                           ShardSource::Publish publish) {
  for (;;) {
    auto labelled = entries;
    for (auto& entry : labelled) {
      if (const auto hidden = self->hidden_.find(entry.name); hidden != self->hidden_.end()) {
        entry.unknown_labels = hidden->second;
      } else {
        entry.labels = self->labels_[entry.name];
      }
    }
    publish(std::move(labelled));
    co_await wait_for<void>([&self](const Reply<void>& reply) {
      self->followers_.emplace(++self->waits_, reply);
      return Handle([self, wait = self->waits_] { self->followers_.erase(wait); });
    });
  }
}

void ShardLabels::set(const std::string& shard, StringMap labels) {
  labels_[shard] = std::move(labels);
  announce();
}

void ShardLabels::hide(const std::string& shard, UnknownLabels why) {
  hidden_[shard] = std::move(why);
  announce();
}

void ShardLabels::show_all() {
  hidden_.clear();
  announce();
}

std::vector<std::string> ShardLabels::labelled() const {
  std::vector<std::string> shards;
  for (const auto& [shard, labels] : labels_) {
    if (!labels.empty()) shards.push_back(shard);
  }
  return shards;
}

void ShardLabels::announce() {
  for (const auto& [wait, reply] : std::exchange(followers_, {})) reply({});
}

}  // namespace troupe::testing
