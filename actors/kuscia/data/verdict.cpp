#include <algorithm>
#include <utility>

#include <troupe/actors/kuscia/data/verdict.hpp>
#include <troupe/base/go_json.hpp>

namespace troupe::kuscia {
namespace {

/// What the author signs: the spec without its signature, as Go's encoding/json writes it.
std::string signed_text(GrantSpec spec) {
  spec.signature.clear();
  return go_json(encode(spec));
}

/// Empty if there is none. Kuscia's API passes these messages on to its clients, so their spelling is fixed.
std::string objection(const DomainDataGrant& grant, const std::optional<DomainKey>& author_key,
                      Deadlines& deadlines) {
  const auto& spec = grant.spec;
  if (!spec.signature.empty()) {
    if (!author_key) return "Get Domain cert error";
    if (!author_key->verifies(signed_text(spec), spec.signature)) return "Verify error";
  }
  return lapse_of(grant, deadlines);
}

}  // namespace

std::string lapse_of(const DomainDataGrant& grant, Deadlines& deadlines) {
  const auto limit = grant.spec.limit.value_or(GrantLimit());
  const auto uses = grant.status ? grant.status->use_records.size() : 0;
  if (limit.use_count != 0 && std::cmp_greater_equal(uses, limit.use_count)) return "UseCount is exhausted";
  if (limit.expiration_time && deadlines.passed(limit.expiration_time)) return "Expirated";
  return "";
}

void take_over_uses(DomainDataGrant& original, const DomainDataGrant& copy) {
  if (!original.status || !copy.status) return;
  const auto limit = original.spec.limit.value_or(GrantLimit()).use_count;
  auto& known = original.status->use_records;
  const auto& recorded = copy.status->use_records;
  for (const auto& use : recorded) {
    if (std::ssize(known) < limit && std::ranges::count(known, use) < std::ranges::count(recorded, use))
      known.push_back(use);
  }
}

GrantStatus judge(const DomainDataGrant& grant, const std::optional<DomainKey>& author_key,
                  Deadlines& deadlines) {
  auto status = grant.status.value_or(GrantStatus());
  status.message = objection(grant, author_key, deadlines);
  status.phase = status.message.empty() ? "Ready" : "Unavailable";
  return status;
}

}  // namespace troupe::kuscia
