#include <algorithm>
#include <set>

#include <nlohmann/json.hpp>

#include <troupe/actors/efa/children.hpp>
#include <troupe/actors/efa/manifests.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe::efa {
namespace {

struct Warned {
  std::set<std::string> subjects;
};
// Nodes can label themselves, so subjects have no natural bound.
constexpr std::size_t max_warnings = 100;

/// An earlier one is named after the account that it serves. An EfaDriver and a GdrdrvDriver of one name put
/// the same label on theirs.
bool is_our_scc(const Driver& driver, const Object& scc) {
  if (scc.name() == driver.scc().name) return true;
  const auto capabilities = encode(std::vector{driver.profile.capability});
  const auto gives_name = [&](JsonView user) {
    const auto account = user.string();
    return scc.name() == driver.name + "-" + account.substr(account.rfind(':') + 1);
  };
  return scc["allowedCapabilities"] == JsonView(capabilities) &&
         std::ranges::any_of(scc["users"].elements(), gives_name);
}

/// A user's copy of a child has its labels too.
bool has_our_name(const Driver& driver, const Object& child) {
  const auto kind = child.kind();
  if (kind == kinds::daemon_set) return child.name() == driver.device_plugin().name;
  if (kind == scc_kind) return is_our_scc(driver, child);
  if (kind == module_kind || kind == kinds::config_map) return driver.gpu_driver_in(child.name()).has_value();
  return child.name() == driver.rule().name;
}

}  // namespace

bool is_ours(const Driver& driver, const Object& child) {
  if (const auto controller = child.controller()) return controller["uid"].is(driver.object.uid());
  const auto is_carried = [&](const auto& label) { return child.label(label.first) == label.second; };
  return std::ranges::all_of(child_labels(driver, child.kind()), is_carried) && has_our_name(driver, child);
}

void warn_once(Context& ctx, const std::string& subject, std::string_view message, log::Fields fields) {
  auto& subjects = ctx.state<Warned>().subjects;
  if (subjects.size() < max_warnings && subjects.insert(subject).second)
    ctx.log(log::Level::warn, message, fields);
}

std::optional<Object> Children::find(const Kind& kind, const Key& key) {
  const auto found = ctx_.get(kind, key);
  return found && is_ours(driver_, *found) ? found : std::nullopt;
}

std::vector<Object> Children::all(const Kind& kind) {
  auto found = ctx_.children(kind);
  if (!is_label_value(driver_.name)) return found;
  for (auto& labelled : ctx_.list(kind, {.selector = Selector::matching(child_labels(driver_, kind))})) {
    if (!labelled.controller() && is_ours(driver_, labelled)) found.push_back(std::move(labelled));
  }
  return found;
}

Task<bool> Children::ensure(const Json& wanted) {
  const auto identity = Object::from(wanted);
  const auto kind = identity.kind();
  const auto existing = ctx_.get(kind, identity.key());
  if (!existing) {
    const auto created = co_await attempt(ctx_.create(wanted));
    if (!created && !created.error().already_exists()) throw Error(created.error());
    co_return true;
  }
  if (!is_ours(driver_, *existing)) {
    warn_once(ctx_, std::string(existing->uid()),
              "someone else's object has a child's name, and is left as it is",
              {{"kind", kind.name}, {"object", existing->key().str()}});
  }
  co_return !existing->terminating();
}

Task<> Children::edit(Object child, Edit change) {
  // The caches hold little more than labels.
  const auto stored = co_await ctx_.fetch(child.kind(), child.key());
  if (!stored || stored->terminating() || !is_ours(driver_, *stored)) co_return;
  const auto before = stored->tree();
  auto after = before;
  change(after);
  co_await ctx_.patch(*stored, merge_patch_between(before, after));
}

Task<> Children::remove(const Kind& kind, std::string reason, std::function<bool(const Object&)> is_spared) {
  for (const auto& child : all(kind)) {
    if (is_spared && is_spared(child)) continue;
    const auto removed = co_await attempt(ctx_.remove(child, {.reason = reason}));
    if (!removed && removed.error().kind() != ErrorKind::unserved) throw Error(removed.error());
  }
}

Task<> Children::orphan(const Kind& kind) {
  const auto drop_owner = [this](Json& child) {
    auto& metadata = child["metadata"];
    if (!metadata.contains("ownerReferences")) return;
    std::erase_if(metadata["ownerReferences"].get_ref<Json::array_t&>(),
                  [this](const Json& owner) { return owner.value("uid", "") == driver_.object.uid(); });
  };
  for (const auto& child : ctx_.children(kind)) co_await edit(child, drop_owner);
}

}  // namespace troupe::efa
