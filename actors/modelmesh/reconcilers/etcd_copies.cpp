#include <algorithm>

#include <troupe/actors/modelmesh/reconcilers/etcd_copies.hpp>
#include <troupe/actors/modelmesh/rpc/etcd_config.hpp>
#include <troupe/actors/modelmesh/runtimes/deployment.hpp>
#include <troupe/actors/modelmesh/runtimes/ownership.hpp>

namespace troupe::modelmesh {
namespace {

Task<> write_copy(Context& ctx, const Setup& setup, const Key& key) {
  const auto original = co_await require_secret(ctx, setup, {setup.ns, key.name});
  const auto data = etcd_data_for(original, key.ns, escapes_of(setup.variant));
  const auto live = co_await find_secret(ctx, setup, key);
  if (live && !is_ours(live->metadata.origin)) {
    if (live->data != data) refuse_foreign(ctx, live->metadata.origin);
    co_return;
  }
  auto copy = live.value_or(Secret{.metadata = {.name = key.name, .ns = key.ns}});
  for (const auto& earlier : etcd_file_keys(copy)) copy.data.erase(earlier);
  for (const auto& [name, value] : data) copy.data[name] = value;
  if (live && live->data == copy.data) co_return;
  copy.metadata.labels[managed_by_label] = controller_name;
  // The Service has this mark too, but may be gone by the time that the namespace loses its label.
  copy.metadata.annotations[served_by_annotation] = setup.ns;
  if (live) {
    co_await ctx.update(copy);
  } else {
    co_await ctx.create(copy);
  }
}

bool is_mounted(Context& ctx, const Key& copy) {
  return std::ranges::any_of(ctx.list(kinds::deployment, {.ns = copy.ns}), [&](const Object& deployment) {
    return mounted_etcd_secret(deployment) == copy.name;
  });
}

}  // namespace

Task<std::vector<Secret>> etcd_copies_in(Context& ctx, const Setup& setup, std::string ns) {
  std::vector<Secret> copies;
  if (ns == setup.ns) co_return copies;
  const Filter ours{.selector = Selector::matching({{managed_by_label, controller_name}}), .ns = ns};
  const auto labelled =
      setup.watch_secrets ? ctx.list(kinds::secret, ours) : co_await ctx.fetch_list(kinds::secret, ours);
  for (const auto& each : labelled) {
    auto secret = co_await find_secret(ctx, setup, each.key());
    // The original's installation gives that label to other Secrets too.
    if (secret && has_prefix_of_its_namespace(*secret)) copies.push_back(std::move(*secret));
  }
  co_return copies;
}

Task<> copy_etcd_secret(Context& ctx, const Setup& setup, Key key) {
  co_await write_copy(ctx, setup, key);
  for (const auto& copy : co_await etcd_copies_in(ctx, setup, key.ns)) {
    if (copy.metadata.name != key.name && !is_mounted(ctx, copy.metadata.key()))
      co_await ctx.remove(copy, for_configuration(setup, "the etcd Secret has another name"));
  }
}

Task<> remove_etcd_copies(Context& ctx, const Setup& setup, Key key, Removal removal) {
  if (key.ns == setup.ns) co_return;
  // Whatever has become of its content.
  const auto current = co_await find_secret(ctx, setup, key);
  if (current && is_ours(current->metadata.origin)) co_await ctx.remove(*current, removal);
  for (const auto& copy : co_await etcd_copies_in(ctx, setup, key.ns)) {
    if (copy.metadata.name != key.name) co_await ctx.remove(copy, removal);
  }
}

}  // namespace troupe::modelmesh
