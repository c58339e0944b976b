#include <fmt/format.h>

#include <troupe/actors/core/pass/duplicate_shards.hpp>
#include <troupe/actors/core/pass/stamping.hpp>

namespace troupe::detail {
namespace {

constexpr Duration while_shards_start = 500ms;
constexpr Duration while_duplicated = 10s;

// A cluster that was restored from another's backup has the same UIDs, but does not show a new write.
Task<> compare(Pass& pass, const Site& site, Object copy, std::vector<Twins::Suspect> suspects) {
  const auto nonce = fmt::format("{:016x}", pass.host().executor.random());
  copy = co_await annotate(pass, site, copy, annotation::probe, nonce);
  if (!copy.metadata()["annotations"][annotation::probe].is(nonce))
    throw Error("cannot tell whether another shard is the same cluster: an annotation was not stored");
  std::optional<Error> failure;
  for (const auto& [name, cluster] : suspects) {
    const auto theirs = co_await attempt(cluster->client()->get(copy.kind(), copy.key()));
    if (!theirs) {
      failure =
          Error(theirs.error().during("asking whether the shard " + name + " is the same cluster").what());
      continue;
    }
    const bool same = *theirs && (*theirs)->metadata()["annotations"][annotation::probe].is(nonce);
    pass.family().twins().compared(site.cluster->name(), name, same);
  }
  co_await annotate(pass, site, copy, annotation::probe, "");
  if (failure) throw Error(*failure);
}

}  // namespace

Task<bool> is_kept_by_a_duplicate(Pass& pass, const Site& site, Object copy) {
  if (!pass.assignment()) co_return false;
  auto& twins = pass.family().twins();
  const auto& shard = site.cluster->name();
  const auto has_other_work = [&](const std::string& other) {
    return pass.family().board().assignment(pass.controller().spec.name, pass.key(), other) !=
           pass.assignment();
  };
  auto names = twins.of(shard);
  if (std::ranges::none_of(names, has_other_work)) {
    // A dry run cannot make the write that would tell.
    auto suspects = pass.host().dry_run ? std::vector<Twins::Suspect>() : twins.suspects(shard, copy);
    if (!suspects) {
      if (pass.host().on_write_due) pass.host().on_write_due(pass.host().executor.now() + while_shards_start);
      pass.put_off(while_shards_start);
      co_return true;
    }
    std::erase_if(*suspects, [&](const Twins::Suspect& suspect) { return !has_other_work(suspect.name); });
    if (!suspects->empty()) co_await compare(pass, site, copy, std::move(*suspects));
    names = twins.of(shard);
  }
  const auto keeper = std::ranges::find_if(names, has_other_work);
  if (keeper == names.end()) co_return false;
  pass.put_off(while_duplicated,
               Error(fmt::format("the shards {} and {} are the same cluster, so the copy stays: remove "
                                 "the duplicate",
                                 shard, *keeper)));
  co_return true;
}

}  // namespace troupe::detail
