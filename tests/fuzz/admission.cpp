// The body of a request to a webhook that labels ConfigMaps.

#include <troupe/k8s/objects/builtin.hpp>
#include <troupe/runtime/webhooks/endpoint.hpp>
#include <troupe/runtime/webhooks/review.hpp>

#include "tests/fuzz/support/fuzz.hpp"
#include "tests/k8s/client/scripted_server.hpp"

namespace troupe::fuzz {
namespace {

class Labeller : test::Scripted {
 public:
  Labeller() {
    Webhooks webhooks;
    webhooks.mutate<ConfigMap>("/label", [](ConfigMap& map) { map.metadata.labels["a/b~c"] = "set"; });
    endpoint_ = webhook_endpoint(webhooks, client, metrics);
  }

  HttpResponse post(std::string_view body) {
    std::optional<HttpResponse> response;
    const auto pending =
        endpoint_->send({"POST", "/label", {{"Content-Type", "application/json"}}, std::string(body)},
                        [&](Result<HttpResponse> result) { response = std::move(result).value(); });
    executor.advance(1us);  // With time standing still, a million inputs would count as one endless loop.
    require(response.has_value(), "every request is answered");
    return *response;
  }

 private:
  std::shared_ptr<Transport> endpoint_;
};

void check_fields(const AdmissionRequest& parsed, const Json& request) {
  require(parsed.key.name == string_in(member(request, "name")) &&
              parsed.key.ns == string_in(member(request, "namespace")) &&
              parsed.user == string_in(member(member(request, "userInfo"), "username")) &&
              parsed.dry_run == (member(request, "dryRun") == true) &&
              parsed.object.tree() == member(request, "object") &&
              parsed.old_object.tree() == member(request, "oldObject"),
          "a handler sees what nlohmann/json reads");
}

void check_answer(const Json& answer, const Json& request) {
  require(answer.at("uid") == request.at("uid"), "the answer has the request's uid");
  if (answer.at("allowed") == false) {
    return require(answer.at("status").at("code") == 400 && !answer.contains("patch"),
                   "only what cannot be decoded is denied");
  }
  const Json& object = member(request, "object");
  if (object.is_null()) return require(!answer.contains("patch"), "there is no patch without an object");
  Json labelled = object;
  labelled["metadata"]["labels"]["a/b~c"] = "set";
  const auto patch = answer.contains("patch") ? base64_decode(string_in(answer["patch"])) : "[]";
  require(object.patch(Json::parse(patch)) == labelled, "the patch makes the edit and no other");
}

}  // namespace

void check_input(std::string_view input) {
  static Labeller labeller;
  const auto response = labeller.post(input);
  const auto review = result_of([&] { return parse_review(input); });
  require(response.status == (review ? 200 : 400), "a request is answered with 200 or refused with 400");
  if (!review) return;
  require(Json::accept(input) && Json::accept(response.body), "the request and the answer are JSON");
  const auto sent = reference_json(input);
  if (!sent) return;
  check_fields(review->request, sent->at("request"));
  check_answer(Json::parse(response.body).at("response"), sent->at("request"));
}

}  // namespace troupe::fuzz
