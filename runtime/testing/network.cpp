// The way from a simulated process to the clusters and services, where faults are injected.
#include <fmt/format.h>

#include <troupe/k8s/http/url.hpp>
#include <troupe/runtime/testing/replica.hpp>

namespace troupe::testing {
namespace {

using enum Endpoint::State;

Result<HttpResponse> broken(ErrorKind kind) {
  return std::unexpected(
      Error(kind, kind == ErrorKind::unreachable ? "connection refused" : "connection reset"));
}

HttpResponse refusal(int code, std::string_view reason) {
  return {.status = code,
          .body = fmt::format(
              R"({{"kind":"Status","apiVersion":"v1","status":"Failure","message":"injected {0}",)"
              R"("reason":"{1}","code":{0}}})",
              code, reason)};
}

/// One process's connections to one cluster.
struct Route {
  World& world;
  Endpoint& endpoint;
  std::shared_ptr<Life> life;

  bool blocked() const { return !life->alive || life->cut_off || endpoint.state == down; }
};

class FaultyWatch final : public BodyStream,
                          public Gateway::Watch,
                          public std::enable_shared_from_this<FaultyWatch> {
 public:
  FaultyWatch(Route route, std::shared_ptr<BodyStream> source)
      : route_(std::move(route)), source_(std::move(source)) {}

  void read(OnData on_data) override {
    on_data_ = std::move(on_data);
    if (!source_) return cut();
    source_->read([weak = weak_from_this()](Result<std::string> data) {
      if (const auto self = weak.lock()) self->arrive(std::move(data));
    });
  }

  void cut() override {
    source_.reset();
    delay_.cancel();
    route_.world.executor.post(delivery(std::unexpected(Error(ErrorKind::interrupted, "connection reset"))));
  }

 private:
  Job delivery(Result<std::string> data) {
    return [weak = weak_from_this(), data = std::move(data)]() mutable {
      if (const auto self = weak.lock()) self->deliver(std::move(data));
    };
  }

  void arrive(Result<std::string> data) {
    auto& [world, endpoint, life] = route_;
    const bool is_event = data && !data->empty() && !route_.blocked();
    const auto fault =
        is_event ? world.draw({Fault::delayed_watch, Fault::dropped_watch}, false) : std::nullopt;
    if (fault) world.injected(*fault, life->name + " from " + endpoint.name);
    if (fault == Fault::dropped_watch)
      data = std::unexpected(Error(ErrorKind::interrupted, "connection reset"));
    if (fault != Fault::delayed_watch) return deliver(std::move(data));
    delay_ = world.executor.after(world.executor.between(100ms, 8s), delivery(std::move(data)));
  }

  void deliver(Result<std::string> data) {
    if (!on_data_) return;
    if (route_.endpoint.state == frozen) return route_.endpoint.held.push_back(delivery(std::move(data)));
    if (route_.blocked()) data = std::unexpected(Error(ErrorKind::interrupted, "connection reset"));
    std::exchange(on_data_, nullptr)(std::move(data));
  }

  Route route_;
  std::shared_ptr<BodyStream> source_;
  OnData on_data_;
  Handle delay_;
};

/// One request, from when it is sent until it is answered.
class Exchange : public std::enable_shared_from_this<Exchange> {
 public:
  Exchange(Route route, HttpRequest request, Transport::OnResponse on_response)
      : route_(std::move(route)), request_(std::move(request)), on_response_(std::move(on_response)) {}

  // In a job of its own, so that requests overtake one another.
  void send() {
    if (route_.blocked()) return answer(broken(ErrorKind::unreachable));
    route_.world.executor.post([self = shared_from_this()] { self->arrive(true); });
  }
  void abandon() { on_response_ = nullptr; }

 private:
  bool is_write() const { return request_.method != "GET"; }
  bool is_housekeeping() const {
    return request_.target == "/version" || request_.target.contains("/leases");
  }
  std::string describe() const {
    const auto path = std::string_view(request_.target).substr(0, request_.target.find('?'));
    return fmt::format("{} to {}: {} {}", route_.life->name, route_.endpoint.name,
                       request_.stream ? "WATCH" : request_.method, path);
  }

  void answer(Result<HttpResponse> response) {
    if (on_response_) std::exchange(on_response_, nullptr)(std::move(response));
  }

  std::optional<Fault> draw_fault() const {
    if (!route_.world.faults || is_housekeeping()) return std::nullopt;
    std::vector candidates{Fault::throttled, Fault::server_error, Fault::compaction, Fault::partition,
                           Fault::hang};
    const auto replica = route_.life->replica.lock();
    if (is_write()) {
      // Twice each, since these are the ones that find bugs.
      candidates.insert(candidates.end(), 2, Fault::lost_reply);
      if (replica) candidates.insert(candidates.end(), 2, Fault::crash);
    }
    if (request_.method == "PUT" || request_.method == "PATCH") candidates.push_back(Fault::conflict);
    if (!route_.endpoint.gateway.resources_read().empty())
      candidates.insert(candidates.end(), {Fault::gateway_404, Fault::gateway_403});
    if (replica && replica->can_hand_over()) candidates.push_back(Fault::leader_change);
    return route_.world.draw(std::move(candidates), is_write());
  }

  HttpResponse carry_out() {
    auto& [world, endpoint, life] = route_;
    if (auto refused = endpoint.gateway.refusal(request_)) {
      world.note(fmt::format("{} {} from the gateway", describe(), refused->status));
      return std::move(*refused);
    }
    world.manager_is_sending = true;
    auto response = endpoint.server->handle(request_);
    world.manager_is_sending = false;
    if (!is_housekeeping()) world.note(fmt::format("{} {}", describe(), response.status));
    if (response.status == 200 && request_.target.contains("limit=") && world.is_hub(endpoint.name))
      world.hub_listed_at = JsonView(response.body)["metadata"]["resourceVersion"].string();
    if (!response.stream) return response;
    const auto watch = std::make_shared<FaultyWatch>(route_, std::move(response.stream));
    endpoint.gateway.carry(request_, watch);
    response.stream = watch;
    return response;
  }

  void arrive(bool may_fault) {
    auto& [world, endpoint, life] = route_;
    if (endpoint.state == frozen) {
      endpoint.held.emplace_back([self = shared_from_this()] { self->arrive(false); });
      return;
    }
    if (endpoint.state == down || life->cut_off) return answer(broken(ErrorKind::interrupted));
    // A server may still carry out a write whose sender has given up or died.
    if (!on_response_ || !life->alive) {
      if (is_write() && world.coin()) carry_out();
      return;
    }
    const auto fault = may_fault ? draw_fault() : std::nullopt;
    if (!fault) return answer(carry_out());
    world.injected(*fault, describe());
    inject(*fault);
  }

  void inject(Fault fault) {
    auto& [world, endpoint, life] = route_;
    switch (fault) {
      case Fault::crash:
        if (world.coin()) carry_out();
        return life->replica.lock()->crash_and_come_back();
      case Fault::lost_reply: carry_out(); return answer(broken(ErrorKind::interrupted));
      case Fault::conflict: return answer(refusal(409, "Conflict"));
      case Fault::throttled: return answer(refusal(429, "TooManyRequests"));
      case Fault::server_error:
        if (is_write() && world.coin()) carry_out();
        return answer(refusal(500, "InternalError"));
      case Fault::compaction:
        endpoint.server->drop_watches();
        answer(carry_out());
        return endpoint.server->compact();
      case Fault::partition:
      case Fault::hang:
        endpoint.set_state(fault == Fault::hang ? frozen : down);
        endpoint.outage = world.executor.after(world.executor.between(1s, 25s),
                                               [&cluster = endpoint] { cluster.set_state(up); });
        break;
      case Fault::gateway_404: block_reads(404); break;
      case Fault::gateway_403: block_reads(403); break;
      default: life->replica.lock()->lose_leadership();
    }
    arrive(false);
  }

  // Reads are rare once the caches are filled, so a write can begin it too.
  void block_reads(int status) {
    constexpr Duration aftermath = 5s;
    auto& [world, endpoint, life] = route_;
    auto resource = is_write() ? "" : resource_of(request_);
    if (resource.empty()) resource = world.any_of(endpoint.gateway.resources_read());
    const auto duration = world.executor.between(1s, 25s);
    world.gateway_trouble_until =
        std::max(world.gateway_trouble_until, world.executor.now() + duration + aftermath);
    world.note(fmt::format("{} answers {} to reads of {}", endpoint.name, status, resource));
    const auto end = [&cluster = endpoint, resource] {
      cluster.gateway.unblock(resource);
      cluster.world.restart_failed_replicas();
    };
    endpoint.gateway.block(resource, status, world.executor.after(duration, end));
  }

  Route route_;
  HttpRequest request_;
  Transport::OnResponse on_response_;
};

class ClusterLink final : public Transport {
 public:
  explicit ClusterLink(Route route) : route_(std::move(route)) {}

  Handle send(HttpRequest request, OnResponse on_response) override {
    const auto exchange = std::make_shared<Exchange>(route_, std::move(request), std::move(on_response));
    exchange->send();
    return Handle([exchange] { exchange->abandon(); });
  }

 private:
  Route route_;
};

class ServiceLink final : public Transport {
 public:
  ServiceLink(World& world, std::shared_ptr<Life> life, std::string origin)
      : world_(world), life_(std::move(life)), origin_(std::move(origin)) {}

  Handle send(HttpRequest request, OnResponse on_response) override {
    on_response(respond(request));
    return {};
  }

 private:
  Result<HttpResponse> respond(const HttpRequest& request) {
    const auto service = world_.services.find(origin_);
    if (service == world_.services.end() || !life_->alive) return broken(ErrorKind::unreachable);
    const auto line = fmt::format("{} to {}: {} {}", life_->name, origin_, request.method, request.target);
    const bool is_write = request.method != "GET";
    const auto replica = life_->replica.lock();
    std::vector candidates{Fault::server_error, Fault::lost_reply};
    if (replica && is_write) candidates.push_back(Fault::crash);
    const auto fault = world_.draw(std::move(candidates), is_write);
    if (fault) world_.injected(*fault, line);
    if (fault == Fault::server_error) return HttpResponse{.status = 500};
    auto response = service->second(request);
    world_.note(fmt::format("{} {}", line, response.status));
    if (fault == Fault::crash) replica->crash_and_come_back();
    return fault ? broken(ErrorKind::interrupted) : std::move(response);
  }

  World& world_;
  std::shared_ptr<Life> life_;
  std::string origin_;
};

class SimNetwork final : public Network {
 public:
  SimNetwork(World& world, std::shared_ptr<Life> life) : world_(world), life_(std::move(life)) {}

  std::shared_ptr<Transport> connect(const ClusterConfig& config) override {
    for (auto& [name, endpoint] : world_.endpoints) {
      if (url_of(name) == config.server) return std::make_shared<ClusterLink>(Route{world_, endpoint, life_});
    }
    return std::make_shared<ServiceLink>(world_, life_, config.server);
  }

  Task<std::vector<std::string>> resolve(ClusterConfig config) override {
    const auto host = parse_server_url(config.server).address.host;
    if (!ip_bytes(host).empty()) co_return std::vector{host};
    const auto known = world_.addresses_of_host.find(host);
    co_return known == world_.addresses_of_host.end() ? std::vector<std::string>() : known->second;
  }

 private:
  World& world_;
  std::shared_ptr<Life> life_;
};

}  // namespace

std::shared_ptr<Host> simulated_host(World& world, const std::shared_ptr<Life>& life) {
  auto host = std::make_shared<Host>(world.executor, std::make_shared<SimNetwork>(world, life));
  host->fakes = world.fakes;
  return host;
}

}  // namespace troupe::testing
