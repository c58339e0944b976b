// The reading half of ClusterView.
#include <fmt/format.h>

#include <troupe/actors/core/pass/permission.hpp>
#include <troupe/actors/core/pass/reach.hpp>

namespace troupe {
namespace {

std::string listing(const Filter& filter) {
  if (!filter.owner_uid.empty()) return "* by owner";
  return filter.selector.matches_everything() ? "*" : "* with " + filter.selector.str();
}

}  // namespace

const std::string& ClusterView::cluster_name() const { return site_.cluster->name(); }

Key ClusterView::key_of(const Name& name) const {
  return {name.ns.empty() ? pass_.key().ns : name.ns, name.name};
}

bool ClusterView::serves(const Kind& kind) {
  const Cache& cache = detail::cache_to_read(pass_, site_, kind);
  if (cache.state(&pass_.reader()) == CacheState::synced) return true;
  cache.require_sight("", pass_.reader());
  return false;
}

Task<bool> ClusterView::being_uninstalled(Kind kind) {
  return site_.cluster->client()->discovery().is_going(std::move(kind));
}

std::optional<Object> ClusterView::get(const Kind& kind, const Name& name) {
  Cache& cache = detail::cache_to_read(pass_, site_, kind);
  const auto key = key_of(name);
  const bool is_own_object = &cache == pass_.controller().primary.get() && key == pass_.key() &&
                             (key.ns.empty() || cache.namespaced());
  if (!is_own_object) pass_.record_read(kind, key.ns, key.name);
  auto object = cache.get(key, pass_.reader(), !is_own_object);
  if (!object) return std::nullopt;
  if (object.partial() && !cache.trim().projects()) {
    throw Error(ErrorKind::terminal,
                fmt::format("{} {} cannot be read: it is not JSON of at most {} levels and 32 MiB", kind.name,
                            key.str(), max_json_depth));
  }
  return object;
}

bool ClusterView::vanished(const Kind& kind, const Name& name) {
  if (get(kind, name)) return false;
  const auto cause = detail::cache_to_read(pass_, site_, kind).absence(key_of(name)).cause;
  return cause == Absence::Cause::missed || cause == Absence::Cause::lost;
}

std::vector<Object> ClusterView::list(const Kind& kind, const Filter& filter) {
  std::vector<Object> found;
  for_each(kind, [&](const Object& object) { found.push_back(object); }, filter);
  return found;
}

void ClusterView::for_each(const Kind& kind, const std::function<void(const Object&)>& visit,
                           const Filter& filter) {
  const std::string& ns = filter.ns ? *filter.ns : pass_.key().ns;
  pass_.record_read(kind, ns, listing(filter));
  detail::cache_to_read(pass_, site_, kind)
      .list(ns, filter.selector, filter.owner_uid, pass_.reader(), filter.subscribe, visit);
}

std::vector<Object> ClusterView::children(const Kind& kind) {
  const auto uid = pass_.object().uid();
  if (uid.empty()) return {};
  auto owned = list(kind, {.owner_uid = std::string(uid)});
  std::erase_if(owned, [&](const Object& object) { return !object.controller()["uid"].is(uid); });
  return owned;
}

Task<std::optional<Object>> ClusterView::load(Kind kind, Name name) {
  auto cached = get(kind, name);
  if (!cached || !cached->partial()) co_return cached;
  Cache& cache = detail::cache_to_read(pass_, site_, kind);
  if (!cache.spec().follows_versions()) {
    throw Error(ErrorKind::terminal,
                fmt::format(R"(to load a {}, add "metadata.resourceVersion" to its projection)", kind.name));
  }
  cache.state(&pass_.reader());  // To be woken when a restore has it listed anew.
  const auto era = cache.timeline().era();
  auto whole = cache.loaded().find(*cached, era);
  if (!whole) {
    // Reconcilers that share an object are woken together, and one request serves them all.
    const Handle turn = co_await pass_.family().lock(fmt::format("load {}", cached->uid()));
    whole = cache.loaded().find(*cached, era);
    if (!whole) {
      auto fetched = co_await fetch(kind, cached->key());
      if (!fetched) co_return std::nullopt;
      whole = cache.loaded().add(*cached, era, std::move(*fetched));
    }
  }
  pass_.hold(whole);
  co_return whole->object;
}

Task<bool> ClusterView::reaches(std::string from, std::string to) {
  return detail::reaches(pass_, site_, std::move(from), std::move(to));
}

Task<> ClusterView::require_reach(Kind kind, Name name, Writes writes) {
  return detail::require_reach(pass_, site_, std::move(kind), key_of(name), writes);
}

Task<std::optional<Object>> ClusterView::fetch(Kind kind, Name name) {
  detail::require_live_read(pass_, site_, kind);
  const auto key = key_of(name);
  if (site_.confined) co_await detail::require_reach(pass_, site_, kind, key, Writes::none);
  pass_.record_read(kind, key.ns, key.name + " (live)");
  const auto object = co_await site_.cluster->client()->get(kind, key);
  if (!object) co_return std::nullopt;
  co_return Trim(kind, {}, pass_.family().hosted().managers).keep(object->view());
}

Task<std::vector<Object>> ClusterView::fetch_list(Kind kind, Filter filter) {
  detail::require_live_read(pass_, site_, kind);
  const auto ns = filter.ns.value_or(pass_.key().ns);
  if (site_.confined) co_await detail::require_reach(pass_, site_, kind, {ns, ""}, Writes::none);
  pass_.record_read(kind, ns, listing(filter) + " (live)");
  auto objects = co_await site_.cluster->client()->list(
      {.kind = std::move(kind), .ns = ns, .label_selector = filter.selector.str()});
  if (filter.owner_uid.empty()) co_return objects;
  std::erase_if(objects, [&](const Object& object) {
    return std::ranges::none_of(object.metadata()["ownerReferences"].elements(),
                                [&](JsonView owner) { return owner["uid"].is(filter.owner_uid); });
  });
  co_return objects;
}

Error ClusterView::undecodable(const Object& object, const Error& error) {
  return error.during(fmt::format("cannot read {} {}", object["kind"].raw_string(), object.key().str()));
}

const Object& ClusterView::origin_of(const Metadata& metadata) {
  if (!metadata.origin) {
    throw Error(ErrorKind::terminal,
                fmt::format(R"("{}" was not read from a cluster: get it first)", metadata.name));
  }
  return metadata.origin;
}

Object ClusterView::latest(const Object& read) const { return pass_.latest(read); }

}  // namespace troupe
