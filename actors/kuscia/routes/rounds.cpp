// Token rounds. Gateways make the tokens; the controller says when, picks who starts, and publishes the
// result.
#include <troupe/actors/kuscia/routes/gateways.hpp>
#include <troupe/actors/kuscia/routes/rules.hpp>

namespace troupe::kuscia {
namespace {

constexpr auto round_timeout = 2min;
// The source may still be sending with it.
constexpr auto expired_token_grace = 2min;
constexpr std::size_t tokens_kept = 2;

bool is_published(const TokenStatus& status) {
  return !status.tokens.empty() && status.tokens.back().revision == status.revision_token.revision;
}

void publish(TokenStatus& status) {
  status.tokens.push_back(status.revision_token);
  while (status.tokens.size() > tokens_kept) status.tokens.erase(status.tokens.begin());
}

/// Empty if no gateway could start a round. One that has only just registered can.
std::string choose_initializer(const std::string& current, const Gateways& gateways, Deadlines& deadlines,
                               std::uint64_t draw) {
  std::vector<std::string> candidates;
  for (const auto& gateway : gateways) {
    if (gateway.status.heartbeat_time && !is_live(gateway, deadlines)) continue;
    if (gateway.metadata.name == current) return current;
    candidates.push_back(gateway.metadata.name);
  }
  return candidates.empty() ? "" : candidates[draw % candidates.size()];
}

bool round_is_due(const RouteToken& token, std::chrono::seconds period, Deadlines& deadlines) {
  if (!token.is_ready) return deadlines.passed(token.revision_time, round_timeout);
  return period > 0s &&
         (deadlines.passed(token.revision_time, period) || deadlines.passed(token.expiration_time));
}

bool is_loaded_everywhere(const RouteToken& token, const Gateways& gateways, Deadlines& deadlines) {
  bool any = false;
  for (const auto& gateway : gateways) {
    if (!is_live(gateway, deadlines)) continue;
    if (std::ranges::find(token.effective_instances, gateway.metadata.name) ==
        token.effective_instances.end())
      return false;
    any = true;
  }
  return any;
}

}  // namespace

TokenStatus step_at_source(TokenStatus status, const TokenConfig& config, const Gateways& gateways,
                           Deadlines& deadlines, std::uint64_t draw) {
  const auto initializer = choose_initializer(status.revision_initializer, gateways, deadlines, draw);
  if (initializer.empty()) return status;
  auto& round = status.revision_token;
  if (round_is_due(round, std::chrono::seconds(config.rolling_update_period), deadlines)) {
    // The published tokens stay, so traffic goes on during the round.
    round = {.revision = round.revision, .revision_time = deadlines.now()};
  } else if (initializer == status.revision_initializer && round.is_ready && !is_published(status)) {
    publish(status);
  }
  status.revision_initializer = initializer;
  return status;
}

TokenStatus step_at_destination(TokenStatus status, const TokenConfig& config, const Gateways& gateways,
                                Deadlines& deadlines) {
  auto& round = status.revision_token;
  auto& tokens = status.tokens;
  if (config.rolling_update_period > 0 && !tokens.empty() &&
      deadlines.passed(tokens.front().expiration_time, expired_token_grace)) {
    tokens.erase(tokens.begin());
  } else if (!is_published(status)) {
    if (!round.token.empty() && !deadlines.passed(round.expiration_time)) publish(status);
  } else if (!round.is_ready && is_loaded_everywhere(tokens.back(), gateways, deadlines)) {
    round.is_ready = true;
    tokens.back().is_ready = true;
  }
  return status;
}

}  // namespace troupe::kuscia
