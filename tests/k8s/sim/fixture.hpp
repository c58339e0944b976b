#pragma once

#include <string>
#include <vector>

#include <troupe/base/text.hpp>
#include <troupe/k8s/objects/object.hpp>
#include <troupe/k8s/sim/api_server.hpp>
#include <troupe/k8s/sim/virtual_executor.hpp>

namespace troupe::sim {

inline const std::string config_maps = "/api/v1/namespaces/default/configmaps";

/// Reads a watch to its end, and keeps each event as "TYPE name".
class WatchLog {
 public:
  explicit WatchLog(HttpResponse response) : stream_(std::move(response.stream)) { read(); }

  std::vector<std::string> events;
  Object last;      ///< The object of the last event.
  std::string end;  ///< Empty while it is open, then "clean" or "broken".

 private:
  void read() {
    stream_->read([this](Result<std::string> data) {
      if (!data || data->empty()) {
        end = data ? "clean" : "broken";
        return;
      }
      for (const auto line : split(trim(*data), '\n')) {
        const JsonView event(line);
        last = Object::parse(event["object"].text());
        events.emplace_back(trim(event["type"].string() + " " + std::string(last.name())));
      }
      read();
    });
  }

  std::shared_ptr<BodyStream> stream_;
};

struct Simulation {
  explicit Simulation(ApiServer::Options options = {}, std::uint64_t seed = 1)
      : executor(seed), server(executor, options) {}

  HttpResponse send(std::string method, std::string target, std::string body = {}) {
    const char* type = method == "PATCH" ? "application/merge-patch+json" : "application/json";
    return server.handle({std::move(method),
                          std::move(target),
                          {{"Content-Type", type}, {"User-Agent", "tester/1"}},
                          std::move(body)});
  }
  Object get(const std::string& target) { return Object::parse(send("GET", target).body); }
  /// `more` is further members of the ConfigMap's metadata, each after a comma.
  Object create(const std::string& name, const std::string& more = "") {
    return Object::parse(
        send("POST", config_maps, R"({"metadata":{"name":")" + name + '"' + more + "}}").body);
  }
  HttpResponse watch(const std::string& query = "") {
    return send("GET", config_maps + "?watch=true&" + query);
  }

  VirtualExecutor executor;
  ApiServer server;
};

}  // namespace troupe::sim
