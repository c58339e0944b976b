#include <troupe/base/log.hpp>
#include <troupe/runtime/answering.hpp>
#include <troupe/runtime/webhooks/endpoint.hpp>
#include <troupe/runtime/webhooks/review.hpp>

namespace troupe {
namespace {

const std::string prefix = "controller_runtime_webhook_";

struct Route {
  Route(const std::string& path, Webhooks::Handler handler, Metrics& metrics)
      : handler(std::move(handler)),
        latency(metrics.histogram(prefix + "latency_seconds", "How long admission requests took.",
                                  {{"webhook", path}}, {.005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10})),
        in_flight(metrics.gauge(prefix + "requests_in_flight", "Admission requests being answered.",
                                {{"webhook", path}})),
        panics(metrics.counter(prefix + "panics_total", "Exceptions in webhooks.")) {
    for (const int code : {200, 400, 405, 415, 500}) {
      requests.emplace(code, metrics.counter(prefix + "requests_total", "Admission requests by HTTP status.",
                                             {{"webhook", path}, {"code", std::to_string(code)}}));
    }
  }

  Webhooks::Handler handler;
  Histogram latency;
  Gauge in_flight;
  Counter panics;
  std::map<int, Counter> requests;
};

Task<HttpResponse> review(const Route& route, const HttpRequest& request, std::shared_ptr<Client> client) {
  if (request.method != "POST") co_return text_response(405, "a webhook takes POST");
  const auto type = find_header(request.headers, "Content-Type");
  if (!equal_ignoring_case(trim(type.substr(0, type.find(';'))), "application/json"))
    co_return text_response(415, "a webhook takes application/json");
  Review asked;
  try {
    asked = parse_review(request.body);
  } catch (const Error& error) {
    co_return text_response(400, error.what());
  }
  asked.request.fetch = [client](Kind kind, Key key) { return client->get(std::move(kind), std::move(key)); };

  auto response = co_await attempt(route.handler(asked.request));
  if (!response) {
    route.panics.add();
    log::error("a webhook failed", {{"kind", asked.request.kind.name},
                                    {"object", asked.request.key.str()},
                                    {"error", response.error().what()}});
    response = deny(response.error().what(), 500);
  }
  co_return HttpResponse{.headers = {{"Content-Type", "application/json"}},
                         .body = answer_review(asked, *response)};
}

}  // namespace

std::shared_ptr<Transport> webhook_endpoint(const Webhooks& webhooks, std::shared_ptr<Client> client,
                                            Metrics metrics) {
  std::map<std::string, Route> routes;
  for (const auto& [path, handler] : webhooks.handlers()) routes.try_emplace(path, path, handler, metrics);
  Executor& executor = client->executor();
  return answer_with(executor,
                     [routes, client = std::move(client)](HttpRequest request) -> Task<HttpResponse> {
                       const auto found = routes.find(request.target.substr(0, request.target.find('?')));
                       if (found == routes.end()) co_return text_response(404, "404 page not found");
                       const Route& route = found->second;
                       const auto began = client->executor().now();
                       route.in_flight.add(1);
                       const Handle flying([in_flight = route.in_flight] { in_flight.add(-1); });
                       auto response = co_await review(route, request, client);
                       route.latency.observe(to_seconds(client->executor().now() - began));
                       route.requests.at(response.status).add();
                       co_return response;
                     });
}

}  // namespace troupe
