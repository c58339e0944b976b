#include <troupe/actors/core/cluster/watch_actor.hpp>
#include <troupe/base/await.hpp>
#include <troupe/base/log.hpp>

namespace troupe {
namespace {

constexpr Duration first_retry = 100ms;
constexpr Duration longest_retry = 10s;

std::string name_selector(std::string_view name) {
  if (name.empty()) return "";
  std::string selector = "metadata.name=";
  for (const char letter : name) {
    if (letter == '\\' || letter == ',' || letter == '=') selector += '\\';
    selector += letter;
  }
  return selector;
}

}  // namespace

class WatchActor::Feed final : public WatchSink {
 public:
  Feed(WatchActor& actor, std::string scope)
      : actor_(actor),
        cache_(*actor.cache_),
        scope_(std::move(scope)),
        era_(cache_.timeline().era()),
        reflector_(*actor.client_, actor.query(scope_, cache_.spec().name), cache_.trim(), *this,
                   actor.options_) {
    restart();
  }

  const std::string& scope() const { return scope_; }
  bool watching() const { return watching_; }
  void restart() {
    watching_ = false;
    fiber_.cancel();
    fiber_ = actor_.self_.run(reflector_.run());
  }

  void begin_list() override {
    watching_ = false;
    staged_.clear();
  }
  void list_item(const Object& object) override { cache_.stage(staged_, object); }
  void listed(std::string_view version, bool went_back) override {
    // First, so that no pass can read this list beside what the other caches hold of the lost state.
    if (went_back && cache_.timeline().end(era_)) actor_.on_went_back_();
    const auto resource = actor_.client_->discovery().known(cache_.spec().kind);
    const bool namespaced = resource ? resource->namespaced : cache_.namespaced();
    cache_.listed(scope_, std::exchange(staged_, {}), version, era_, namespaced);
    if (namespaced) actor_.self_.send(FirstListed{});
  }
  bool already_has(const Key& key, std::string_view version) override {
    return cache_.absorb_echo(key, version);
  }
  void stored(Object object) override { cache_.observed(object, false); }
  void deleted(Object last_state) override { cache_.observed(last_state, true); }
  void reached(std::string_view version) override { cache_.reached(scope_, version); }
  void unserved() override {
    watching_ = false;
    last_trouble_.reset();
    cache_.set_unserved(scope_);
  }

  void trouble(const Error* error) override {
    watching_ = error == nullptr;
    const std::string text = error == nullptr ? "" : error->what();
    if (std::exchange(last_trouble_, text) == text) return;
    cache_.set_trouble(scope_, error);
    // The shard actor reports a cluster that does not answer, once for all its watches.
    if (error == nullptr || error->no_answer()) return;
    log::warn("a watch failed and will be retried", {{"kind", cache_.spec().kind.name},
                                                     {"host", actor_.client_->requester().options().host},
                                                     {"error", text}});
  }

 private:
  WatchActor& actor_;
  Cache& cache_;
  std::string scope_;
  Timeline::Era era_;
  bool watching_ = false;
  std::optional<std::string> last_trouble_;
  Store::Objects staged_;
  Reflector reflector_;
  Fiber fiber_;
};

WatchActor::WatchActor(ActorRef<WatchActor> self, std::shared_ptr<Client> client,
                       std::shared_ptr<Cache> cache, ReflectorOptions options,
                       std::function<void()> on_went_back)
    : self_(std::move(self)),
      client_(std::move(client)),
      cache_(std::move(cache)),
      options_(options),
      on_went_back_(std::move(on_went_back)) {}

WatchActor::~WatchActor() { cache_->on_doubt(nullptr); }

Query WatchActor::query(std::string ns, std::string_view name) const {
  const auto& spec = cache_->spec();
  return {spec.kind, std::move(ns), spec.selector.str(), name_selector(name),
          cache_->trim().needs_only_metadata()};
}

void WatchActor::start() {
  cache_->on_doubt([self = self_] { self.send(Doubted{}); });
  const auto& namespaces = cache_->spec().namespaces;
  feeds_.push_back(std::make_unique<Feed>(*this, namespaces.empty() ? "" : namespaces.front()));
  receive(Doubted{});
}

// The other namespaces wait for the first, which shows whether the kind has namespaces at all.
void WatchActor::receive(FirstListed /*message*/) {
  const auto& namespaces = cache_->spec().namespaces;
  while (feeds_.size() < namespaces.size())
    feeds_.push_back(std::make_unique<Feed>(*this, namespaces[feeds_.size()]));
}

void WatchActor::receive(Reconnect /*message*/) {
  for (const auto& feed : feeds_) feed->restart();
  settling_.cancel();
  receive(Doubted{});
}

void WatchActor::receive(Rewatch /*message*/) {
  for (const auto& feed : feeds_) {
    if (feed->watching()) feed->restart();
  }
}

void WatchActor::receive(Relist /*message*/) {
  for (auto& feed : feeds_) feed = std::make_unique<Feed>(*this, feed->scope());
  // A live read that is under way may be of the lost state.
  settling_.cancel();
  receive(Doubted{});
}

void WatchActor::receive(Doubted /*message*/) {
  if (!settling_.running()) settling_ = self_.run(settle_doubts());
}

// A list of one name rather than a get: it needs no right that the watch lacks, and an absence has a version.
Task<> WatchActor::settle_doubts() {
  auto retry = first_retry;
  while (const auto doubt = cache_->next_doubt()) {
    Object found;
    const auto version = co_await attempt(client_->list(
        query(doubt->key.ns, doubt->key.name), 0, [&](JsonView item) { found = cache_->trim().keep(item); },
        [] {}));
    if (version || version.error().kind() == ErrorKind::unserved) {
      cache_->resolve(*doubt, found, version.value_or(""));
      retry = first_retry;
    } else {
      co_await sleep_for(retry);
      retry = std::min(retry * 2, longest_retry);
    }
  }
}

}  // namespace troupe
