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

/// Empty if there is none. Kuscia's API passes these on to its clients, so their spelling is fixed.
std::string objection(const GrantSpec& spec, std::size_t uses, const std::optional<DomainKey>& author_key,
                      Deadlines& deadlines) {
  if (!spec.signature.empty()) {
    if (!author_key) return "Get Domain cert error";
    if (!author_key->verifies(signed_text(spec), spec.signature)) return "Verify error";
  }
  const auto limit = spec.limit.value_or(GrantLimit());
  if (limit.use_count != 0 && std::cmp_greater_equal(uses, limit.use_count)) return "UseCount is exhausted";
  if (limit.expiration_time && deadlines.passed(limit.expiration_time)) return "Expirated";
  return "";
}

}  // namespace

GrantStatus judge(const DomainDataGrant& grant, const std::optional<DomainKey>& author_key,
                  Deadlines& deadlines) {
  auto status = grant.status.value_or(GrantStatus());
  status.message = objection(grant.spec, status.use_records.size(), author_key, deadlines);
  status.phase = status.message.empty() ? "Ready" : "Unavailable";
  return status;
}

}  // namespace troupe::kuscia
