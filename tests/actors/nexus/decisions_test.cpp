// The parts of Nexus that need no cluster: references, equality and status.
#include <troupe/actors/nexus/equality.hpp>
#include <troupe/actors/nexus/status.hpp>

#include "tests/actors/nexus/fleet.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace troupe::nexus;

namespace {

Lines references(const Kind& kind, std::string_view body) {
  Lines lines;
  for (const auto& reference : references_of(make(kind, "t", body)))
    lines.push_back(reference.kind.name + " " + reference.name + (reference.optional ? "?" : ""));
  return lines;
}

bool same(std::string_view left, std::string_view right) {
  const auto one = json(left);
  const auto other = json(right);
  const bool result = same_spec(JsonView(one), JsonView(other));
  CHECK(same_spec(JsonView(other), JsonView(one)) == result);
  return result;
}

const Time early{100s};
const Time late{200s};

Plan plan_of_t(int generation = 1) {
  return {.kind = template_kind,
          .original = make(template_kind, "t", "metadata: {generation: " + std::to_string(generation) + "}"),
          .sources = {make(kinds::secret, "s", "{}"), make(kinds::config_map, "c", "{}")}};
}

Verdict verdict_on(const Plan& plan, std::vector<ShardResult> results, const SyncStatus& earlier, Time now) {
  return judge(plan, Spread{.results = std::move(results)}, earlier, now);
}

ShardResult synced(std::string shard) {
  return {.shard = std::move(shard), .state = ShardResult::State::done};
}

ShardResult failed(std::string shard, ErrorKind kind, const std::string& cause) {
  return {.shard = std::move(shard), .state = ShardResult::State::failed, .error = Error(kind, cause)};
}

Lines reasons(const Verdict& verdict) {
  Lines lines;
  for (const auto& notice : verdict.notices) lines.push_back(notice.reason);
  return lines;
}

}  // namespace

TEST_CASE("A template's sources are found in its variables and mounts, each once and in order") {
  CHECK(references(template_kind, R"(spec:
  container: {serviceAccountName: robot}
  workgroupRef: {name: w}
  runtimeEnvironment:
    mappedEnvironmentVariables: [{secretRef: {name: z}}, {configMapRef: {name: z}}, {secretRef: {name: ''}}]
    environmentVariables:
    - {name: A, value: plain}
    - {name: B, valueFrom: {secretKeyRef: {name: z, key: k}}}
    - {name: C, valueFrom: {secretKeyRef: {name: b, key: k}}}
    - {name: D, valueFrom: {configMapKeyRef: {name: d, key: k}}}
    secretFileMounts: {m: {name: volume}}
    configurationFileMounts: {n1: {}}
    storageMounts: {claim: {}})") ==
        Lines{"Secret b", "Secret m", "Secret z", "ConfigMap d", "ConfigMap n1", "ConfigMap z"});
}

TEST_CASE("A source is optional only if every mention says so") {
  CHECK(references(legacy_kind, R"(spec:
  envFrom: [{secretRef: {name: all, optional: true}}, {secretRef: {name: some}}, {configMapRef: {name: c, optional: false}}]
  env:
  - {valueFrom: {secretKeyRef: {name: all, optional: true}}}
  - {valueFrom: {secretKeyRef: {name: some, optional: true}}})") ==
        Lines{"Secret all?", "Secret some", "ConfigMap c"});
}

TEST_CASE("A spec that is bare, oddly shaped or of another kind names no source") {
  CHECK(references(template_kind, bare_template).empty());
  CHECK(references(template_kind, "{}").empty());
  CHECK(references(template_kind,
                   "spec: {runtimeEnvironment: {mappedEnvironmentVariables: [1, {secretRef: {name: 2}}]}}")
            .empty());
  CHECK(references(template_kind, algorithm_using(legacy_kind, {"s"})).empty());
  CHECK(references(workgroup_kind, algorithm_using(template_kind, {"s"})).empty());
}

TEST_CASE("Empty values in a spec equal absent ones") {
  CHECK(same("{args: [], command: '', other: null}", "{}"));
  CHECK(same("{env: [{name: A, value: ''}]}", "{env: [{name: A}]}"));
  const std::string map =
      GENERATE("annotations", "customResources", "additionalWorkgroups", "matchLabels", "capabilities");
  CHECK(same("{x: {" + map + ": {}}}", "{x: {}}"));
}

TEST_CASE("Empty values that have a meaning are not ignored") {
  CHECK_FALSE(same("{labelSelector: {}}", "{}"));
  CHECK_FALSE(same("{mountDatadogSocket: false}", "{}"));
  CHECK_FALSE(same("{maximumRetries: 0}", "{}"));
  CHECK_FALSE(same("{args: ['']}", "{args: []}"));
  const std::string map = GENERATE("annotations", "customResources", "additionalWorkgroups", "matchLabels");
  CHECK_FALSE(same("{" + map + ": {key: '', k: v}}", "{" + map + ": {k: v}}"));
}

TEST_CASE("A divisor compares as a quantity, and the order of a list counts") {
  CHECK(same("{resourceFieldRef: {divisor: '0'}}", "{resourceFieldRef: {}}"));
  CHECK(same("{resourceFieldRef: {divisor: 1000m}}", "{resourceFieldRef: {divisor: 1}}"));
  CHECK_FALSE(same("{resourceFieldRef: {divisor: 1Mi}}", "{resourceFieldRef: {divisor: 1M}}"));
  CHECK_FALSE(same("{resourceFieldRef: {divisor: nonsense}}", "{resourceFieldRef: {}}"));
  CHECK_FALSE(same("{divisor: '0'}", "{}"));
  CHECK_FALSE(same("{args: [a, b]}", "{args: [b, a]}"));
}

TEST_CASE("A source's key with an empty value is still a key") {
  const auto data = [](std::string_view body) { return make(kinds::config_map, "c", body); };
  CHECK(same_data(data("{data: {}, binaryData: {}}"), data("{}")));
  CHECK(same_data(data("data: {k: ''}"), data("data: {k: null}")));
  CHECK_FALSE(same_data(data("data: {k: ''}"), data("{}")));
  CHECK_FALSE(same_data(data("data: {k: MQ==}"), data("binaryData: {k: MQ==}")));
}

TEST_CASE("Ready takes the reason of the first failing shard, and names them all") {
  const auto verdict = verdict_on(
      plan_of_t(),
      {failed("a", ErrorKind::general, "refused"), synced("b"), failed("c", ErrorKind::unreachable, "gone")},
      {}, early);
  CHECK(verdict.status.synced_to_clusters == Lines{"b"});
  CHECK(verdict.status.conditions ==
        std::vector<Condition>{
            {"Ready", ConditionStatus::False, "ErrResourceSyncError",
             R"(Algorithm "t" is not synced to: a, c)", 1, early},
            {shard_condition("a"), ConditionStatus::False, "ErrResourceSyncError", "refused", 1, early},
            {shard_condition("c"), ConditionStatus::False, "ShardUnreachable", "gone", 1, early}});
}

TEST_CASE("A condition's time moves only when its status does") {
  const auto first = initial_status(plan_of_t().original, {}, early);
  const auto failing =
      verdict_on(plan_of_t(), {failed("a", ErrorKind::general, "refused")}, first, late).status;
  CHECK(failing.conditions.at(0).last_transition_time == early);
  const auto healed = verdict_on(plan_of_t(), {synced("a")}, failing, late).status;
  CHECK(healed.conditions.at(0).last_transition_time == late);
  const auto edited = verdict_on(plan_of_t(2), {synced("a")}, healed, late + 1h).status;
  CHECK(edited.conditions.at(0).last_transition_time == late);
  CHECK(edited.conditions.at(0).observed_generation == 2);
}

TEST_CASE("Ready comes first, and other controllers' conditions are kept") {
  const Condition theirs{"Audited", ConditionStatus::True, "Passed", "", {}, early};
  const auto conditions =
      verdict_on(plan_of_t(), {synced("a")}, {.conditions = {theirs}}, late).status.conditions;
  REQUIRE(conditions.size() == 2);
  CHECK(conditions[0].type == "Ready");
  CHECK(conditions[1] == theirs);
}

TEST_CASE("A failure is announced when it is new, and an outage only once however it is worded") {
  const auto first = verdict_on(plan_of_t(), {failed("a", ErrorKind::interrupted, "timed out")}, {}, early);
  CHECK(reasons(first) == Lines{"ErrResourceSyncError"});
  CHECK(reasons(verdict_on(plan_of_t(), {failed("a", ErrorKind::unreachable, "refused")}, first.status, late))
            .empty());
  CHECK(reasons(verdict_on(plan_of_t(), {failed("a", ErrorKind::general, "invalid")}, first.status, late))
            .size() == 1);
  CHECK(reasons(verdict_on(plan_of_t(), {synced("a")}, first.status, late)) == Lines{"Synced"});
}

TEST_CASE("A missing source outranks a failing shard, which keeps its own condition") {
  auto plan = plan_of_t();
  plan.missing = {{kinds::secret, "absent"}};
  const auto status =
      verdict_on(plan, {synced("a"), failed("b", ErrorKind::unreachable, "gone")}, {}, early).status;
  CHECK(status.conditions.at(0).reason == "ErrResourceMissing");
  CHECK(status.conditions.at(1).reason == "ShardUnreachable");
  CHECK(status.synced_to_clusters.empty());
  CHECK(status.synced_secrets == Lines{"s"});
}

TEST_CASE("The name of a missing source is quoted as the original quotes it") {
  auto plan = plan_of_t();
  plan.missing = {{kinds::secret, "a\"b\n"}};
  CHECK_THAT(verdict_on(plan, {}, {}, early).status.conditions.at(0).message,
             Catch::StartsWith(R"(Resource "a\"b\n" referenced)"));
}

TEST_CASE("An inherited status stands until the generation changes") {
  const std::vector results{synced("a"), synced("b")};
  auto inherited = verdict_on(plan_of_t(3), results, {}, early).status;
  inherited.synced_to_clusters = {"b", "a"};
  inherited.conditions.at(0).observed_generation.reset();
  CHECK(says_the_same(inherited, verdict_on(plan_of_t(3), results, inherited, late).status, 3));
  CHECK_FALSE(says_the_same(inherited, verdict_on(plan_of_t(4), results, inherited, late).status, 3));
  CHECK_FALSE(says_the_same(inherited, verdict_on(plan_of_t(3), {synced("a")}, inherited, late).status, 3));
}
