#include <nlohmann/json.hpp>

#include <troupe/k8s/http/query.hpp>
#include <troupe/k8s/http/url.hpp>
#include <troupe/runtime/admin/endpoint.hpp>
#include <troupe/runtime/admin/page.hpp>
#include <troupe/runtime/admin/views.hpp>
#include <troupe/runtime/answering.hpp>

namespace troupe {
namespace {

bool names_loopback(std::string_view authority) {
  auto address = parse_host_port(authority);
  if (!address) address = parse_host_port(std::string(authority) + ":80");
  return address && is_loopback(address->host);
}

Inquiry inquiry_in(std::string_view target) {
  auto query = parse_query(target);
  Inquiry inquiry{.kind = query["kind"], .text = query["search"], .only_failing = query["failing"] == "true"};
  if (!query["namespace"].empty()) inquiry.ns = query["namespace"];
  if (!query["name"].empty()) inquiry.name = query["name"];
  return inquiry;
}

HttpResponse content(const std::string& type, std::string body) {
  return {
      .headers = {{"Content-Type", type + "; charset=utf-8"},
                  {"Content-Security-Policy",
                   "default-src 'none'; script-src 'self'; style-src 'unsafe-inline'; connect-src 'self'; "
                   "img-src data:; frame-ancestors 'none'"},
                  {"X-Content-Type-Options", "nosniff"},
                  {"Cache-Control", "no-store"}},
      .body = std::move(body)};
}

Task<HttpResponse> answer(const Observed& observed, const HttpRequest& request) {
  if (request.method != "GET") co_return text_response(405, "the admin listener is read-only");
  const auto path = request.target.substr(0, request.target.find('?'));
  if (path == "/") co_return content("text/html", std::string(admin::page_html));
  if (path == "/page.js") co_return content("text/javascript", std::string(admin::page_script));
  Inquiry inquiry;
  try {
    inquiry = inquiry_in(request.target);
  } catch (const Error& error) {
    co_return text_response(400, error.what());
  }

  Result<Json> view;
  if (path == "/api/status") {
    view = co_await attempt(admin::status_view(observed));
  } else if (path == "/api/objects") {
    view = co_await attempt(admin::objects_view(observed, inquiry));
  } else if (path == "/api/why") {
    if (!inquiry.name) co_return text_response(400, "give name=NAME");
    view = co_await attempt(admin::why_view(observed, inquiry));
  } else {
    co_return text_response(404, "404 page not found");
  }
  if (!view) co_return text_response(503, view.error().during("the scheduler is busy or stuck").what());
  co_return content("application/json", to_text(*view));
}

}  // namespace

std::shared_ptr<Transport> admin_endpoint(Executor& executor, std::shared_ptr<Observed> observed,
                                          const std::string& address) {
  return answer_with(executor,
                     [observed = std::move(observed),
                      local = names_loopback(address)](HttpRequest request) -> Task<HttpResponse> {
                       if (local && !names_loopback(find_header(request.headers, "Host")))
                         co_return text_response(403, "ask for it as localhost or 127.0.0.1");
                       co_return co_await answer(*observed, request);
                     });
}

}  // namespace troupe
