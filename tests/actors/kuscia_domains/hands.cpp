#include <fmt/format.h>
#include <openssl/encoder.h>
#include <openssl/evp.h>

#include <troupe/base/yaml.hpp>

#include "tests/actors/kuscia_domains/world.hpp"
#include "tests/support/certificates.hpp"

namespace troupe::test {
namespace {

std::string public_key_pem(const EVP_PKEY* key) {
  const std::shared_ptr<OSSL_ENCODER_CTX> encoder(
      OSSL_ENCODER_CTX_new_for_pkey(key, EVP_PKEY_PUBLIC_KEY, "PEM", "type-specific", nullptr),
      OSSL_ENCODER_CTX_free);
  unsigned char* data = nullptr;
  std::size_t size = 0;
  if (OSSL_ENCODER_to_data(encoder.get(), &data, &size) != 1) throw Error("cannot encode a public key");
  std::string pem(reinterpret_cast<const char*>(data), size);
  OPENSSL_free(data);
  return pem;
}

Json named(const Kind& kind, const Key& key, Json object) {
  object["apiVersion"] = kind.api_version;
  object["kind"] = kind.name;
  object["metadata"]["name"] = key.name;
  if (!key.ns.empty()) object["metadata"]["namespace"] = key.ns;
  return object;
}

std::string with_spec(Json spec, std::string_view changes) {
  spec.merge_patch(yaml(changes));
  return to_text(Json{{"spec", spec}});
}

}  // namespace

std::string kuscia_key(std::string_view name) { return "kuscia.secretflow/" + std::string(name); }

std::string label_of(const Object& object, std::string_view name) {
  return std::string(object.label(kuscia_key(name)).value_or("(none)"));
}

std::string annotation_of(const Object& object, std::string_view name) {
  const auto value = object.metadata()["annotations"][kuscia_key(name)];
  return value ? value.string() : "(none)";
}

std::string owner_of(const Object& object) {
  const auto owner = object.controller();
  return owner["blockOwnerDeletion"] ? owner["kind"].string() + "/" + owner["name"].string() : "(none)";
}

Json tree_of(JsonView value) { return value ? parse_json(value.text()) : Json(); }

Json yaml(std::string_view text) { return parse_yaml(text); }

std::string Identity::sign(std::string_view text) const {
  const std::shared_ptr<EVP_MD_CTX> signer(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  EVP_DigestSignInit(signer.get(), nullptr, EVP_sha256(), nullptr, read_key(key_pem).get());
  std::size_t size = 256;
  std::string signature(size, '\0');
  EVP_DigestSign(signer.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                 reinterpret_cast<const unsigned char*>(text.data()), text.size());
  return base64_encode(signature);
}

const Identity& identity(const std::string& name) {
  static const auto authority = self_signed_certificate({"authority.test"});
  static std::map<std::string, Identity> all;
  if (!all.contains(name)) {
    const auto issued = issue(authority, {.common_name = name, .key_form = KeyForm::rsa});
    all[name] = {base64_encode(issued.certificate_pem),
                 base64_encode(public_key_pem(read_key(issued.key_pem).get())), issued.key_pem};
  }
  return all[name];
}

Hands::Hands(testing::Simulation& sim)
    : Hands(sim.cluster(),
            [&sim] { return std::chrono::floor<std::chrono::seconds>(sim.executor().wall_time()); }) {}

Object Hands::create(const Kind& kind, const Key& key, std::string_view body) {
  return hub.create(named(kind, key, yaml(body)));
}

Object Hands::edit(const Kind& kind, const Key& key, std::string_view patch) {
  return hub.patch(kind, key, yaml(patch));
}

Object Hands::edit_status(const Kind& kind, const Key& key, std::string_view patch) {
  return hub.patch(kind, key, Json{{"status", yaml(patch)}}, "status");
}

void Hands::add_namespace(const std::string& name) {
  if (!get(kinds::namespace_, {"", name})) create(kinds::namespace_, {"", name}, "{}");
}

void Hands::offer_namespace(const std::string& name) {
  add_namespace(name);
  edit(kinds::namespace_, {"", name}, "metadata: {labels: {kuscia.secretflow/domain-name: " + name + "}}");
}

Object Hands::add_domain(const std::string& name, std::string_view spec) {
  // Only these two sign or negotiate, and a key takes a while to make.
  return create(Domain::kind, {"", name},
                with_spec({{"cert", identity(name == "alice" ? name : "bob").cert}}, spec));
}

void Hands::beat(const Key& gateway, std::chrono::seconds age, std::string_view links) {
  if (!get(Gateway::kind, gateway)) create(Gateway::kind, gateway, "{}");
  edit_status(
      Gateway::kind, gateway,
      fmt::format(
          R"({{address: 127.0.0.1, version: v1, publicKey: key, uptime: "{0}", heartbeatTime: "{0}", networkStatus: {1}}})",
          ago(age), links));
}

Object Hands::add_route(std::string_view changes, const std::string& name) {
  static const auto spec = yaml(R"(
source: alice
destination: bob
authenticationType: Token
endpoint: {host: bob.example, ports: [{name: http, port: 1080, protocol: HTTP, isTLS: false}]}
tokenConfig: {tokenGenMethod: RSA-GEN, rollingUpdatePeriod: 86400}
)");
  return create(ClusterDomainRoute::kind, {"", name}, with_spec(spec, changes));
}

kuscia::TokenStatus Hands::tokens(const std::string& ns) {
  const auto route = end(ns);
  return route ? decode<DomainRoute>(route).status.token_status : kuscia::TokenStatus();
}

std::string Hands::revisions(const std::string& ns) {
  std::string text;
  for (const auto& token : tokens(ns).tokens)
    text += (text.empty() ? "" : " ") + std::to_string(token.revision);
  return text;
}

void Hands::edit_end(const std::string& ns, const std::function<void(kuscia::DomainRouteStatus&)>& change) {
  for (;;) {
    const auto stored = end(ns);
    if (!stored) return;
    auto status = decode<DomainRoute>(stored).status;
    change(status);
    auto patch = Json{{"status", merge_patch_between(tree_of(stored["status"]), to_tree(status))}};
    patch["metadata"]["resourceVersion"] = stored.resource_version();
    try {
      hub.patch(DomainRoute::kind, stored.key(), patch, "status");
      return;
    } catch (const Error& error) {
      if (!error.conflict() && !error.not_found()) throw;
    }
  }
}

std::string Hands::readiness(const std::string& route) {
  const auto stored = get(ClusterDomainRoute::kind, {"", route});
  for (const auto condition : stored["status"]["conditions"].elements())
    return condition["status"].is("True") ? "True" : condition["reason"].string();
  return "(none)";
}

bool Hands::play_gateways() {
  const auto route = end("alice");
  if (!route || !end("bob")) return false;
  const auto source = decode<DomainRoute>(route);
  const auto asked = source.status.token_status.revision_token;
  const auto destination = tokens("bob");
  const auto& offer = destination.revision_token;
  if (asked.revision > offer.revision) {
    // The destination does not know the revision.
    edit_end("alice", [](auto& status) { status.token_status = {}; });
    return true;
  }
  if (!asked.revision_time || !asked.token.empty()) return false;
  if (offer.revision == asked.revision) {
    const std::chrono::seconds period(
        source.spec.token_config.value_or(kuscia::TokenConfig()).rolling_update_period);
    const kuscia::RouteToken next{
        .token = fmt::format("route-secret-{}", offer.revision + 1),
        .revision = offer.revision + 1,
        .revision_time = now(),
        .expiration_time = now() + (period > 0s ? 2 * period : std::chrono::years(100))};
    edit_end("bob", [&](auto& status) { status.token_status.revision_token = next; });
    return true;
  }
  if (offer.is_ready) {
    edit_end("alice", [&](auto& status) {
      status.is_destination_authorized = true;
      status.token_status.revision_token = {offer.token, offer.revision, true, now(), offer.expiration_time};
    });
    return true;
  }
  if (destination.tokens.empty() || !destination.tokens.back().effective_instances.empty()) return false;
  edit_end("bob", [](auto& status) {
    for (auto& token : status.token_status.tokens) token.effective_instances = {"g"};
  });
  return true;
}

Object Hands::add_table(const Key& key, std::string_view changes) {
  const Json spec{{"author", key.ns},
                  {"name", "table.csv"},
                  {"type", "table"},
                  {"dataSource", "files"},
                  {"relativeURI", "table.csv"},
                  {"vendor", "manual"},
                  {"columns", Json::array({{{"name", "id"}, {"type", "str"}}})}};
  return create(DomainData::kind, key, with_spec(spec, changes));
}

Object Hands::add_grant(const Key& key, std::string_view changes) {
  return create(
      DomainDataGrant::kind, key,
      with_spec({{"author", key.ns}, {"domainDataID", "alice-table"}, {"grantDomain", "bob"}}, changes));
}

std::string Hands::verdict(const Key& grant) {
  const auto stored = get(DomainDataGrant::kind, grant);
  const auto status = stored["status"];
  if (!status) return "(none)";
  return status["phase"].is("Unavailable") ? status["message"].string()
                                           : status["phase"].string() + status["message"].string();
}

Object Hands::add_image(const std::string& name) {
  return create(AppImage::kind, {"", name}, R"(
spec:
  image: {name: example/app, tag: "1", id: first-id}
  configTemplates: {app.conf: "listen {{{.ALLOCATED_PORTS.ports[name=public].port}}}"}
  deployTemplates:
  - name: any
    spec:
      restartPolicy: Never
      containers:
      - name: app
        workingDir: /work
        env: [{name: MODE, value: serve}]
        resources: {requests: {cpu: 100m}, limits: {memory: 1Gi}}
        configVolumeMounts: [{mountPath: /etc/app.conf, subPath: app.conf}]
        ports:
        - {name: public, port: 80, scope: Cluster}
        - {name: inner-api, protocol: GRPC, scope: Domain}
        - {name: debug}
)");
}

Object Hands::add_deployment(const std::string& name, std::string_view parties) {
  Json spec{{"initiator", "alice"}, {"inputConfig", "first"}, {"parties", yaml(parties)}};
  for (auto& party : spec["parties"]) party.emplace("appImageRef", "app");
  return create(KusciaDeployment::kind, {"cross-domain", name}, with_spec(spec, "{}"));
}

std::string Hands::phase(const std::string& name) {
  const auto stored = kd(name);
  const auto status = stored["status"];
  return status["phase"].string() + (status["reason"].empty() ? "" : ": " + status["reason"].string());
}

}  // namespace troupe::test
