#include <mutex>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/base/await.hpp>
#include <troupe/base/log.hpp>
#include <troupe/base/lookup.hpp>
#include <troupe/k8s/http/certificates.hpp>
#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/runtime/webhooks/certificate_keeper.hpp>

namespace troupe {
namespace {

constexpr auto renew_before = std::chrono::days(120);
// An hour after it was made, since its validity starts an hour before that.
constexpr auto serve_from_age = 2h;
constexpr Duration after_failure = 1s;
const std::string managed_by = "app.kubernetes.io/managed-by";

/// Empty unless the pair is whole, is for that host, and has not expired.
std::optional<Validity> usable(const StringMap& held, const std::string& stem, const std::string& host,
                               Time now) {
  const auto validity = validity_of(value_of(held, stem + ".crt"), value_of(held, stem + ".key"), host);
  return validity && now < validity->until ? validity : std::nullopt;
}

StringMap data_of(const Object& secret) {
  StringMap data;
  for (const auto& [key, value] : secret["data"].members())
    data[key.string()] = base64_decode(value.string());
  return data;
}

}  // namespace

CertificateKeeping CertificateKeeping::of(const RunOptions& run) {
  const auto parts = split(run.webhook_service, '/');
  return {{std::string(parts.front()), std::string(parts.back())}, run.webhook_configurations};
}

StringMap renewed_certificates(StringMap held, const std::string& host, Time now) {
  const auto current = usable(held, "tls", host, now);
  const auto next = usable(held, "next", host, now);
  if (next && (!current || now >= next->from + serve_from_age)) {
    return {{"tls.crt", held["next.crt"]},
            {"tls.key", held["next.key"]},
            {"ca.crt", held["next.crt"] + (current ? held["tls.crt"] : "")}};
  }
  if (!current) {
    const auto [certificate, key] = self_signed_certificate({host});
    return {{"tls.crt", certificate}, {"tls.key", key}, {"ca.crt", certificate}};
  }
  if (!next && now >= current->until - renew_before) {
    const auto [certificate, key] = self_signed_certificate({host});
    held["next.crt"] = certificate;
    held["next.key"] = key;
    held["ca.crt"] = certificate + held["tls.crt"];
  }
  if (!held["ca.crt"].contains(held["tls.crt"])) held["ca.crt"] += held["tls.crt"];
  return held;
}

class CertificateKeeper::Rounds {
 public:
  Rounds(std::shared_ptr<Client> client, CertificateKeeping keeping, std::function<void(Certificate)> serve)
      : client_(std::move(client)), keeping_(std::move(keeping)), serve_(std::move(serve)) {}

  void start(std::shared_ptr<Strand> strand, Duration period) {
    fiber_ = Fiber(std::move(strand), run(period));
  }
  void stop() { fiber_.cancel(); }

  std::optional<std::string> not_ready() const {
    const std::scoped_lock lock(mutex_);
    return not_ready_;
  }

 private:
  Task<> run(Duration period) {
    for (std::string told;;) {
      const auto kept = co_await attempt(keep());
      const std::string problem = kept ? "" : kept.error().what();
      // Replicas that start together race for the Secret.
      const bool lost_race = !kept && kept.error().status().code == 409;
      if (std::exchange(told, problem) != problem && !kept && !lost_race)
        log::error("cannot keep the webhooks' certificate", {{"error", problem}});
      note(kept);
      co_await sleep_for(kept ? period : std::min(period, after_failure));
    }
  }

  void note(const Result<void>& round) {
    const std::scoped_lock lock(mutex_);
    if (round) {
      not_ready_.reset();
    } else if (not_ready_) {
      not_ready_ = round.error().what();
    }
  }

  Task<> keep() {
    auto data = co_await keep_secret();
    serve_({data["tls.crt"], data["tls.key"]});
    for (const auto& name : keeping_.configurations)
      co_await give_bundle(name, base64_encode(data["ca.crt"]));
  }

  Task<StringMap> keep_secret() {
    const auto key = keeping_.secret();
    const auto stored = (co_await client_->get(kinds::secret, key)).value_or(Object());
    if (stored && stored.label(managed_by) != "troupe")
      throw Error(fmt::format("the Secret {} is someone else's: it lacks the label {}=troupe", key.str(),
                              managed_by));
    const auto now = std::chrono::floor<std::chrono::seconds>(client_->executor().wall_time());
    const auto held = data_of(stored);
    auto wanted = renewed_certificates(held, keeping_.host(), now);
    if (wanted == held) co_return wanted;

    auto secret = stored ? stored.tree()
                         : Json{{"apiVersion", "v1"},
                                {"kind", "Secret"},
                                {"type", "kubernetes.io/tls"},
                                {"metadata", {{"name", key.name}, {"labels", {{managed_by, "troupe"}}}}}};
    secret["data"] = Json::object();
    for (const auto& [name, text] : wanted) secret["data"][name] = base64_encode(text);
    co_await client_->write({.verb = stored ? Verb::update : Verb::create,
                             .kind = kinds::secret,
                             .key = key,
                             .body = to_text(secret),
                             .field_manager = "troupe"});
    log::info("stored the webhooks' certificate", {{"secret", key.str()}});
    co_return wanted;
  }

  Task<> give_bundle(std::string name, std::string bundle) {
    bool found = false;
    for (const auto* sort : {"ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"}) {
      const Kind kind{"admissionregistration.k8s.io/v1", sort};
      const auto stored = co_await client_->get(kind, {.name = name});
      if (!stored) continue;
      found = true;
      if (const auto patch = bundle_patch(*stored, bundle); !patch.is_null()) {
        co_await client_->write({.verb = Verb::strategic_patch,
                                 .kind = kind,
                                 .key = {.name = name},
                                 .body = to_text(patch),
                                 .field_manager = "troupe"});
      }
    }
    if (!found) throw Error(fmt::format("there is no webhook configuration {}", name));
  }

  /// Null if nothing would change. A webhook that calls another Service is left alone.
  Json bundle_patch(const Object& configuration, const std::string& bundle) const {
    Json patch;
    for (const auto webhook : configuration["webhooks"].elements()) {
      const auto target = webhook["clientConfig"];
      const Key service{target["service"]["namespace"].string(), target["service"]["name"].string()};
      if (service != keeping_.service || target["caBundle"].is(bundle)) continue;
      patch["metadata"]["resourceVersion"] = configuration.resource_version();
      patch["webhooks"].push_back(
          {{"name", webhook["name"].string()}, {"clientConfig", {{"caBundle", bundle}}}});
    }
    return patch;
  }

  std::shared_ptr<Client> client_;
  CertificateKeeping keeping_;
  std::function<void(Certificate)> serve_;
  mutable std::mutex mutex_;
  std::optional<std::string> not_ready_ = "there is no certificate yet";
  Fiber fiber_;
};

CertificateKeeper::CertificateKeeper(std::shared_ptr<Client> client, CertificateKeeping keeping,
                                     Duration period, std::function<void(Certificate)> serve)
    : strand_(make_strand(client->executor())),
      rounds_(std::make_shared<Rounds>(std::move(client), std::move(keeping), std::move(serve))) {
  strand_->post([rounds = rounds_, strand = strand_, period] { rounds->start(strand, period); });
}

CertificateKeeper::~CertificateKeeper() {
  strand_->post([rounds = std::move(rounds_)] { rounds->stop(); });
}

std::optional<std::string> CertificateKeeper::not_ready() const { return rounds_->not_ready(); }

}  // namespace troupe
