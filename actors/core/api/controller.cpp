#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/core/api/controller.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe {
namespace {

detail::Access& entry_for(std::vector<detail::Access>& declared, const Kind& kind) {
  const auto found = std::ranges::find(declared, kind, &detail::Access::kind);
  return found == declared.end() ? declared.emplace_back(kind) : *found;
}

}  // namespace

// A second declaration may leave the view out, or give the one that the first left out.
void Controller::declare_read(std::vector<detail::Access>& declared, const Kind& kind, View view) {
  detail::Access& access = entry_for(declared, kind);
  access.reads = true;
  if (view == View() || view == access.view) return;
  const auto problem = [&](std::string_view text) {
    return Error(fmt::format(R"(controller "{}", {}: {})", spec_.name, kind.name, text));
  };
  if (access.view != View()) throw problem("two different views are declared");
  if (view.live && spec_.kind == kind && &declared == &spec_.access)
    throw problem("its own kind cannot be live");
  try {
    Selector::parse(view.selector);
  } catch (const Error& error) {
    throw problem(error.what());
  }
  access.view = std::move(view);
}

Controller& Controller::reads(const Kind& kind, View view) {
  declare_read(spec_.access, kind, std::move(view));
  return *this;
}

Controller& Controller::writes(const Kind& kind, Writes writes) {
  detail::Access& access = entry_for(spec_.access, kind);
  access.writes = access.writes | writes;
  return *this;
}

Controller& Controller::owns(const Kind& kind, View view, Writes writes) {
  entry_for(spec_.access, kind).owns = true;
  return reads(kind, std::move(view)).writes(kind, writes);
}

Controller& Controller::confined(Reach reach) {
  spec_.reach = reach;
  return *this;
}

Controller& Controller::dynamic(Reach reach) {
  spec_.dynamic = true;
  return confined(reach);
}

Controller& Controller::on_shards() {
  spec_.on_shards = true;
  return *this;
}

Controller& Controller::reads_hub(const Kind& kind, View view) {
  declare_read(spec_.hub_access, kind, std::move(view));
  return *this;
}

Controller& Controller::keys_from(const Kind& kind, KeysOf keys_of, View view) {
  spec_.mappings.push_back({kind, std::move(keys_of)});
  return reads(kind, std::move(view));
}

Controller& Controller::keys_from(KeySource source) {
  spec_.sources.push_back(std::move(source));
  return *this;
}

Controller& Controller::start_with(Key key) {
  return keys_from([key = std::move(key)](const WakeKey& wake) {
    wake(key, "start");
    return Handle();
  });
}

Controller& Controller::finalizer(std::string name, ReconcileObject clean_up, AddFinalizer when) {
  if (!spec_.kind)
    throw Error(fmt::format(R"(controller "{}" has no kind to put a finalizer on)", spec_.name));
  if (!name.contains('/') || !is_qualified_name(name)) {
    throw Error(fmt::format(R"(the finalizer "{}" is not of the form "example.com/name")", name));
  }
  spec_.finalizer = std::move(name);
  spec_.add_finalizer = when;
  spec_.clean_up = std::move(clean_up);
  return writes(*spec_.kind, Writes::patch);
}

Controller& Controller::deadline(Duration limit) {
  if (limit <= 0s)
    throw Error(fmt::format(R"(controller "{}": the deadline must be above zero)", spec_.name));
  spec_.deadline = limit;
  return *this;
}

Controller& Controller::per_namespace(int passes) {
  if (passes <= 0)
    throw Error(fmt::format(R"(controller "{}": the passes for a namespace must be above zero)", spec_.name));
  spec_.per_namespace = passes;
  return *this;
}

Controller& Controller::queue_gauge(std::string name) {
  spec_.queue_gauge = std::move(name);
  return *this;
}

Controller& Controller::resync(Duration period) {
  if (period <= 0s)
    throw Error(fmt::format(R"(controller "{}": the resync period must be above zero)", spec_.name));
  spec_.resync = period;
  return *this;
}

}  // namespace troupe
