// A pass's requests to services outside the cluster.
#include <algorithm>

#include <fmt/format.h>

#include <troupe/actors/core/pass/reach.hpp>
#include <troupe/k8s/http/addresses.hpp>
#include <troupe/k8s/http/url.hpp>

namespace troupe {
namespace {

/// Only these are dialled, so a name that changes its answer after this gains nothing. A proxy, though, looks
/// the name up itself.
Task<std::vector<std::string>> vetted_addresses(detail::Pass& pass, const ClusterConfig& connection) {
  const auto server = parse_server_url(connection.server).address;
  const Host& host = pass.host();
  auto addresses = co_await host.network->resolve(connection);
  const bool is_own_port = std::ranges::count(host.own_ports, server.port) > 0;
  for (const auto& address : addresses) {
    const auto refuse = [&](std::string_view what) {
      detail::refuse_out_of_reach(pass, pass.controller().local, "call " + server.text(),
                                  fmt::format("{} is {}", address, what));
    };
    if (is_link_local_or_metadata(address)) refuse("a link-local address or a cloud's metadata service");
    if (is_own_port && is_this_machine(address)) refuse("where the controller itself listens");
  }
  co_return addresses;
}

}  // namespace

Task<HttpResponse> Context::http(std::string url, HttpRequest request, HttpOptions options) {
  if (!url.starts_with("http://") && !url.starts_with("https://"))
    throw Error("a URL must begin with http:// or https://");
  url.resize(std::min(url.find('#'), url.size()));
  const auto path = std::min(url.find_first_of("/?", url.find("://") + 3), url.size());
  options.connection.server = url.substr(0, path);
  request.target = (url[path] == '/' ? "" : "/") + url.substr(path);

  // The rest of a URL may hold a key.
  const auto name = request.method + " " + host_of(url);
  const bool reads = request.method == "GET" || request.method == "HEAD";
  if (!admit({name, options.changes_something.value_or(!reads)})) co_return HttpResponse();
  if (pass().controller().spec.reach) {
    options.connection.addresses = co_await vetted_addresses(pass(), options.connection);
    request.headers.emplace_back(confined_call_header, "1");
  }
  try {
    const auto transport = pass().family().connect(options.connection);
    auto response = co_await wait_for<HttpResponse>(
        [&](const Reply<HttpResponse>& reply) { return transport->send(std::move(request), reply); },
        options.timeout);
    // A real connection stops reading at the limit; a stand-in answers all at once.
    if (const auto limit = options.connection.max_reply_bytes; response.body.size() > limit)
      throw Error(ErrorKind::interrupted, fmt::format("the body is over the limit of {} bytes", limit));
    co_return response;
  } catch (const Error& error) {
    throw error.during(name);
  }
}

}  // namespace troupe
