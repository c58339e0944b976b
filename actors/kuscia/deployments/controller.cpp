// The controller of KusciaDeployments. Their objects lie in other namespaces, so labels tie them to it, not
// owners.
#include <fmt/format.h>

#include <troupe/actors/kuscia/common/absence.hpp>
#include <troupe/actors/kuscia/common/ports.hpp>
#include <troupe/actors/kuscia/common/territory.hpp>
#include <troupe/actors/kuscia/common/views.hpp>
#include <troupe/actors/kuscia/deployments/controller.hpp>
#include <troupe/actors/kuscia/deployments/former_parties.hpp>
#include <troupe/actors/kuscia/deployments/objects.hpp>
#include <troupe/actors/kuscia/deployments/status.hpp>
#include <troupe/actors/kuscia/domains/controllers.hpp>
#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe::kuscia {
namespace {

// An error with no reason of its own is shown only after this many retries: under three minutes.
constexpr int quiet_retries = 15;

struct Retries {
  int count = 0;
};

/// Labels do not tell: `kubectl expose` gives a user's Service all those of the Deployment.
bool has_our_annotation(const Object& object) {
  return static_cast<bool>(object.metadata()["annotations"][annotation::initiator]);
}

/// Whether one of the variables that come from a KusciaDeployment's spec has `$(NAME)`.
bool has_expanding_input(const Object& deployment) {
  for (const auto container : deployment["spec"]["template"]["spec"]["containers"].elements()) {
    for (const auto variable : container["env"].elements()) {
      const bool is_input = variable["name"].is("INPUT_CONFIG") || variable["name"].is("CLUSTER_DEFINE");
      if (is_input && variable["value"].string().contains("$(")) return true;
    }
  }
  return false;
}

std::vector<Key> kd_behind(const Object& object) {
  const auto name = object.label(label::kd_name);
  if (!name || name->empty() || object.label(label::owner_namespace) != cross_domain) return {};
  return {{cross_domain, std::string(*name)}};
}

/// In the order to delete them. `keys_from` stands in for a subscription.
std::vector<Object> objects_of(Context& ctx) {
  std::vector<Object> objects;
  if (!is_label_value(ctx.key().name)) return objects;
  const auto selector =
      Selector::matching({{label::kd_name, ctx.key().name}, {label::owner_namespace, cross_domain}});
  for (const auto* kind : {&kinds::service, &kinds::deployment, &kinds::config_map})
    std::ranges::move(ctx.list(*kind, {.selector = selector, .ns = "", .subscribe = false}),
                      std::back_inserter(objects));
  std::erase_if(objects, std::not_fn(has_our_annotation));
  return objects;
}

/// One pass over one KusciaDeployment.
class DeploymentPass {
 public:
  DeploymentPass(Context& ctx, KusciaDeployment kd, const Options& options)
      : ctx_(ctx), options_(options), kd_(std::move(kd)) {}

  Task<Outcome> run() {
    const auto result = co_await attempt(carry_out());
    auto& retries = ctx_.state<Retries>().count;
    if (result) {
      retries = 0;
      if (result->type == Outcome::Type::done) co_await report(std::nullopt);
      co_return *result;
    }
    const auto& error = result.error();
    if (is_race(error) || error.kind() == ErrorKind::not_leader) throw Error(error);
    if (!failure_reason_.empty()) {
      co_await report(Trouble{failure_reason_, error.what()});
    } else if (retries++ >= quiet_retries) {
      co_await report(
          Trouble{"RetryProcessingFailed",
                  fmt::format("process failed after retrying {} times, {}", quiet_retries, error.what())});
    }
    throw Error(failure_needs_edit_ ? Error(ErrorKind::terminal, error.what()) : error);
  }

 private:
  /// Names the reason that a failure from here on is shown with; none for one that is only retried.
  void step(std::string reason = "", bool needs_edit = false) {
    failure_reason_ = std::move(reason);
    failure_needs_edit_ = needs_edit;
  }

  Task<Outcome> carry_out() {
    // First, so that nothing that is wrong with the rest keeps a former party running.
    Deadlines doubts(ctx_.now());
    kd_ = co_await remove_former_parties(ctx_, kd_, objects_of(ctx_), options_, doubts);
    // A Domain is missing, so the rest would fail, and lose the timer.
    if (doubts.outcome().type == Outcome::Type::after) co_return doubts.outcome();
    step("ValidateFailed", true);
    validate(kd_.spec);
    step();
    const auto domains = party_domains();
    co_await annotate(interconn_annotations(kd_.spec, domains));
    step("BuildPartyKitInfoFailed", true);
    plan_ = resolve(domains);
    co_await require_consent();
    if (!co_await settle_ports()) co_return after(port_pool_wait);
    step();
    co_await remove_leftovers();
    co_await create_objects();
    co_return done();
  }

  PartyDomains party_domains() {
    PartyDomains domains;
    for (const auto& party : kd_.spec.parties) {
      auto domain = ctx_.get<Domain>(party.domain_ID);
      if (!domain) throw Error(fmt::format("there is no Domain {:?}", party.domain_ID));
      domains.try_emplace(party.domain_ID, *std::move(domain));
    }
    return domains;
  }

  Task<> annotate(StringMap annotations) {
    auto& stored = kd_.metadata.annotations;
    annotations.insert(stored.begin(), stored.end());
    if (annotations == stored) co_return;
    stored = std::move(annotations);
    kd_ = co_await ctx_.update(kd_);
  }

  Plan resolve(const PartyDomains& domains) {
    Plan plan;
    for (const auto& party : kd_.spec.parties) {
      try {
        if (!ctx_.get(kinds::namespace_, party.domain_ID)) throw Error("it has no namespace");
        if (is_foreign(ctx_, party.domain_ID, options_.domain_id))
          throw Error(not_a_domains(party.domain_ID));
        const auto image = ctx_.get<AppImage>(party.app_image_ref);
        if (!image) throw Error(fmt::format("there is no AppImage {:?}", party.app_image_ref));
        plan.push_back(plan_party(kd_.metadata.name, party, domains.at(party.domain_ID), image->spec));
      } catch (const Error& error) {
        throw error.during(fmt::format("failed to build domain {} kit info", party.domain_ID));
      }
    }
    return plan;
  }

  /// A party that has not given it, or has taken it back, runs nothing that needs it.
  Task<> require_consent() {
    std::string refusal;
    for (const auto& own : plan_) {
      if (!own.local || !may_expand_secret(kd_.spec, own)) continue;
      if (co_await has_consent(ctx_, own.domain())) continue;
      refusal = lacks_consent(own.domain(), "inputConfig or a role refers to a variable with $(NAME)");
      const auto live = ctx_.get(kinds::deployment, {own.domain(), own.name});
      if (live && live->label(label::kd_uid) == kd_.metadata.uid && has_expanding_input(*live))
        co_await ctx_.remove(*live, {.reason = refusal});
    }
    if (!refusal.empty()) throw Error(refusal);
  }

  /// Saves the numbers before anything uses them. False if the pool is not loaded yet.
  Task<bool> settle_ports() {
    step("AllocatePortsFailed");
    PortBook book(value_of(kd_.metadata.annotations, annotation::allocated_ports));
    for (auto& own : plan_) {
      if (!own.local) continue;
      std::optional<Ports> numbers = Ports();
      if (const auto count = book.missing(own).size())
        numbers = co_await allocate_ports(ctx_, own.domain(), count);
      if (!numbers) co_return false;
      book.record(own, *numbers);
      book.fill_in(own);
    }
    book.keep_only(plan_);
    step();
    if (book.changed()) co_await annotate({{annotation::allocated_ports, book.annotation(plan_)}});
    co_return true;
  }

  Task<bool> still_serves(const Object& leftover) {
    const auto own = std::ranges::find_if(plan_, [&](const DeployedParty& each) {
      return each.local && each.domain() == leftover.ns() &&
             leftover.label(label::deployment_name) == each.name;
    });
    if (own == plan_.end()) co_return false;
    if (leftover.kind() != kinds::config_map) co_return has_planned_ports(leftover, *own);
    const Key key{own->domain(), own->name};
    auto deployment = ctx_.get(kinds::deployment, key);
    if (!deployment) deployment = co_await ctx_.fetch(kinds::deployment, key);
    co_return deployment.has_value() && has_planned_ports(*deployment, *own);
  }

  /// Those of an earlier KusciaDeployment of this name, whose deletion was not seen.
  Task<> remove_leftovers() {
    for (const auto& object : objects_of(ctx_)) {
      if (object.label(label::kd_uid) != kd_.metadata.uid && !co_await still_serves(object))
        co_await ctx_.remove(object, {.reason = "it was made for an earlier KusciaDeployment of this name"});
    }
  }

  /// `render` runs only if the object is missing. Throws Error if a stranger has its name.
  template <class Render>
  Task<Object> ensure(const Kind& kind, const DeployedParty& own, std::string name, Render render) {
    auto object = ctx_.get(kind, {own.domain(), name}).value_or(Object());
    if (!object) object = co_await ctx_.create_if_absent(render());
    const bool is_ours =
        kind == kinds::deployment
            ? object.label(label::kd_name) == kd_.metadata.name && has_our_annotation(object)
            : object.label(label::deployment_name) == own.name &&
                  object.label(label::kd_name).value_or(kd_.metadata.name) == kd_.metadata.name;
    if (!is_ours)
      throw Error(
          fmt::format("{} {} already exists, and belongs to something else", kind.name, object.key().str()));
    co_return object;
  }

  Task<> create_objects() {
    auto locals = plan_ | std::views::filter(&DeployedParty::local);
    step("CreateServiceFailed");
    for (const auto& own : locals) {
      for (const auto& port : own.ports) {
        if (!port.has_service()) continue;
        const auto service = co_await ensure(kinds::service, own, own.service_name(port),
                                             [&] { return service_for(kd_, plan_, own, port); });
        // A party that comes back gets in again. A Service that is open to all stays so.
        const auto access = access_to(plan_, own, port);
        if (!access.empty() && !service.metadata()["annotations"][annotation::access_domain].empty())
          co_await set_access(ctx_, service, access);
      }
    }
    step("CreateConfigMapFailed");
    for (const auto& own : locals) {
      if (own.config_templates.empty()) continue;
      co_await ensure(kinds::config_map, own, own.config_map_name(),
                      [&] { return config_map_for(kd_, own); });
    }
    for (const auto& own : locals) {
      step("CreateDeploymentFailed");
      const auto live =
          co_await ensure(kinds::deployment, own, own.name, [&] { return deployment_for(kd_, plan_, own); });
      step();
      const auto before = live.tree();
      const auto edited = updated_deployment(before, kd_, own);
      if (edited != before) co_await ctx_.update(live, edited);
    }
  }

  Task<> report(std::optional<Trouble> failure) {
    auto status = kd_.status;
    if (!plan_.empty()) drop_former_parties(status, plan_);
    std::optional<Trouble> waiting;
    for (const auto& own : plan_) {
      const auto deployment =
          own.local ? ctx_.get(kinds::deployment, {own.domain(), own.name}) : std::nullopt;
      if (!deployment || deployment->label(label::kd_name) != kd_.metadata.name) continue;
      const auto& entry = status.party_deployment_statuses[own.domain()][own.name] =
          party_status(*deployment, own.party.role);
      if (entry.phase != progressing || (waiting && !waiting->reason.empty())) continue;
      const auto selector = Selector::from_label_selector((*deployment)["spec"]["selector"]);
      waiting = trouble_with_pods(own, ctx_.list(kinds::pod, {.selector = selector, .ns = own.domain()}));
    }
    sum_up(status, kd_.spec.parties.size(), failure, waiting);
    if (status == kd_.status) co_return;
    status.last_reconcile_time = ctx_.now();
    co_await ctx_.set_status(kd_, status);
  }

  Context& ctx_;
  const Options& options_;
  KusciaDeployment kd_;
  Plan plan_;
  std::string failure_reason_;
  /// Only a change to something that the pass read can help.
  bool failure_needs_edit_ = false;
};

Task<Outcome> reconcile(Context& ctx, const Key& key, const Options& options) {
  if (auto kd = ctx.get<KusciaDeployment>(key)) {
    note_presence(ctx, kd->metadata.origin);
    co_return co_await DeploymentPass(ctx, *std::move(kd), options).run();
  }
  const auto left = objects_of(ctx);
  if (left.empty()) co_return forget();
  if (const auto wait = co_await doubt_deletion(ctx, KusciaDeployment::kind, key, left, options.orphan_grace))
    co_return *wait;
  for (const auto& object : left) co_await ctx.remove(object, {.reason = "its KusciaDeployment was deleted"});
  co_return forget();
}

}  // namespace

void add_deployment_controller(Family& family, const Options& options) {
  auto& controller =
      family.key_controller("kusciadeployment-controller", KusciaDeployment::kind,
                            [options](Context& ctx, const Key& key) { return reconcile(ctx, key, options); });
  declare_absence(controller);
  controller.resync(resync_period)
      .reads(KusciaDeployment::kind, views::in_cross_domain)
      .writes(KusciaDeployment::kind, Writes::update)
      .reads(Domain::kind, views::domain_specs)
      .reads(AppImage::kind)
      .reads(kinds::pod, {.selector = label::kd_name, .projection = {"status.containerStatuses"}})
      .keys_from(kinds::service, kd_behind,
                 {.selector = label::kd_name, .projection = {"metadata", "spec.ports"}})
      .writes(kinds::service, Writes::create | Writes::patch | Writes::remove)
      .keys_from(kinds::config_map, kd_behind, {.selector = label::kd_name, .projection = {"metadata"}})
      .writes(kinds::config_map, Writes::create | Writes::remove)
      .keys_from(kinds::deployment, kd_behind, {.selector = label::kd_name})
      .writes(kinds::deployment, Writes::create | Writes::update | Writes::remove);
}

}  // namespace troupe::kuscia
