#include <algorithm>

#include <troupe/actors/kuscia/domains/deploy_tokens.hpp>
#include <troupe/base/random.hpp>

namespace troupe::kuscia {
namespace {

constexpr std::string_view alphabet = "23456789abcdefghijklmnpqrstuvwxyzABCDEFGHIJKLMNPQRSTUVWXYZ";
constexpr std::size_t token_length = 32;
// Bytes from here up would favour the start of the alphabet.
constexpr std::size_t fair_bytes = 256 - 256 % alphabet.size();

/// Times are whole seconds, so of two equal ones the later entry is the newer.
const DeployToken* newest(const std::vector<DeployToken>& tokens, std::string_view state) {
  const DeployToken* found = nullptr;
  for (const auto& each : tokens) {
    if (each.token.empty() || each.state != state) continue;
    if (found == nullptr || each.last_transition_time >= found->last_transition_time) found = &each;
  }
  return found;
}

}  // namespace

std::string new_deploy_token() {
  std::string token;
  while (token.size() < token_length) {
    for (const unsigned char byte : secure_random_bytes(2 * token_length)) {
      if (byte < fair_bytes && token.size() < token_length) token += alphabet[byte % alphabet.size()];
    }
  }
  return token;
}

std::vector<DeployToken> next_deploy_tokens(const std::vector<DeployToken>& stored, Time now) {
  const auto* used = newest(stored, "used");
  const auto* unused = newest(stored, "unused");
  std::vector<DeployToken> kept;
  for (const auto& each : stored) {
    if (&each == used || &each == unused) kept.push_back(each);
  }
  if (unused == nullptr) kept.push_back({new_deploy_token(), "unused", now});
  if (kept.back().last_transition_time < kept.front().last_transition_time) std::ranges::reverse(kept);
  return kept;
}

}  // namespace troupe::kuscia
