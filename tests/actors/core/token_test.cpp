#include <nlohmann/json.hpp>

#include <troupe/actors/core/api/service_account_token.hpp>
#include <troupe/runtime/rbac.hpp>

#include "tests/actors/core/rig.hpp"

using namespace troupe;
using namespace troupe::test;
using Catch::Contains;

namespace {

struct TokenRig : Rig {
  Controller& ask_for_a_token() {
    hub.apply_yaml("{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}");
    add_gadget("g");
    return control([this](Context& ctx, const Gadget&) -> Task<Outcome> {
      token = co_await request_token(ctx, "robot", 1h);
      co_return done();
    });
  }

  std::string token;
};

}  // namespace

TEST_CASE_METHOD(TokenRig, "A controller that declares it gets a ServiceAccount's token, and the right to") {
  ask_for_a_token().writes(kinds::service_account, Writes::token);
  start();
  calm();
  CHECK(token.starts_with("simulated-"));
  CHECK(sim.take_write_lines() == Lines{"create ServiceAccount default/robot token"});
  CHECK_THAT(sim.logs() + sim.trace(), !Contains(token));
  CHECK_THAT(to_text(rbac_for(family, {}, {}).front()), Contains("serviceaccounts/token"));
}

TEST_CASE_METHOD(TokenRig, "All other writes to ServiceAccounts do not include their tokens") {
  ask_for_a_token().writes(kinds::service_account);
  start();
  calm();
  CHECK(token.empty());
  CHECK_THAT(last_error(), Contains("Writes::token"));
}

TEST_CASE_METHOD(TokenRig, "A dry run issues no token") {
  ask_for_a_token().writes(kinds::service_account, Writes::token);
  start({.dry_run = true});
  calm();
  CHECK(token == "dry-run");
  CHECK(sim.take_write_lines().empty());
}
