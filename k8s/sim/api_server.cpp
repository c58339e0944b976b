#include <algorithm>
#include <mutex>

#include <fmt/format.h>

#include <troupe/k8s/sim/api_server.hpp>
#include <troupe/k8s/sim/server/backup.hpp>
#include <troupe/k8s/sim/server/collector.hpp>
#include <troupe/k8s/sim/server/verbs.hpp>
#include <troupe/k8s/sim/server/watch_hub.hpp>

namespace troupe::sim {
namespace {

constexpr std::size_t max_body_bytes = std::size_t{3} << 20U;

// Empty if the path does not take the method.
std::string verb_of(const Request& request) {
  const std::string& method = request.method;
  if (request.subresource == "token") return method == "POST" ? "create" : "";
  if (request.subresource == "finalize") return method == "PUT" ? "update" : "";
  if (request.key.name.empty()) {
    if (method == "GET") return request.flag("watch") ? "watch" : "list";
    if (request.resource->namespaced() && request.key.ns.empty()) return "";
    if (method == "POST") return "create";
    return method == "DELETE" && !request.resource->is("Namespace") ? "deletecollection" : "";
  }
  if (method == "GET") return "get";
  if (method == "PUT") return "update";
  if (method == "PATCH") return request.is_apply() ? "apply" : "patch";
  return method == "DELETE" && request.subresource.empty() ? "delete" : "";
}

template <class Serve>
HttpResponse answer_or_refuse(Serve serve) {
  try {
    return serve();
  } catch (const Refusal& refusal) {
    HttpResponse response = json_response(refusal.status().code, refusal.body());
    if (response.status == 504) response.headers.emplace_back("Retry-After", "1");
    return response;
  } catch (const std::exception& error) {
    return json_response(
        500, Refusal(500, "InternalError", fmt::format("the simulated API failed: {}", error.what())).body());
  }
}

// Field names are the client's text, so nothing of them may end the header.
std::string warning_header(std::string_view text) {
  std::string value = "299 - \"";
  for (const char c : truncate_utf8(text, 256)) {
    if (c == '"' || c == '\\') value += '\\';
    value += static_cast<unsigned char>(c) < ' ' || c == '\x7f' ? ' ' : c;
  }
  return value + '"';
}

}  // namespace

class ApiServer::Core : public std::enable_shared_from_this<Core> {
 public:
  using Listener = std::shared_ptr<const std::function<void(const Write&)>>;
  using Policy = std::shared_ptr<const std::function<std::string(const Write&)>>;

  Core(Executor& executor, Options options)
      : options_(options),
        cluster_{executor, Store(options.history, std::bind_front(&Core::observe, this))},
        watches_(std::make_shared<WatchHub>(executor, mutex_)),
        collector_(cluster_, options.collect_garbage,
                   [this](Request& request) { serve_write(request, verb_of(request), true); }) {
    for (const char* name : {"default", "kube-node-lease", "kube-public", "kube-system"}) {
      serve({.method = "POST",
             .target = "/api/v1/namespaces?fieldManager=kube-apiserver",
             .body = fmt::format(R"({{"metadata":{{"name":"{}"}}}})", name)});
    }
  }

  HttpResponse handle(const HttpRequest& http) {
    std::unique_lock lock(*mutex_);
    HttpResponse response = answer_or_refuse([&] { return serve(http); });
    finish(lock);
    return response;
  }

  void compact() {
    const std::scoped_lock lock(*mutex_);
    cluster_.store.compact();
  }

  void drop_watches() {
    const std::scoped_lock lock(*mutex_);
    watches_->break_all();
  }

  std::size_t open_watches() const {
    const std::scoped_lock lock(*mutex_);
    return watches_->size();
  }

  std::shared_ptr<const Backup> back_up() const {
    const std::scoped_lock lock(*mutex_);
    return std::make_shared<const Backup>(cluster_.store.contents(), cluster_.catalog, cluster_.allocations);
  }

  void restore(const Backup& backup) {
    std::unique_lock lock(*mutex_);
    watches_->break_all();
    cluster_.store.replace(backup.contents);
    cluster_.catalog = backup.catalog;
    cluster_.allocations = backup.allocations;
    collector_.start_over();
    finish(lock);
  }

  Handle listen(const Listener& listener) { return enlist(&Core::listeners_, listener); }
  Handle deny(const Policy& policy) { return enlist(&Core::policies_, policy); }

 private:
  template <class Entry>
  Handle enlist(std::vector<Entry> Core::* entries, const Entry& entry) {
    const std::scoped_lock lock(*mutex_);
    (this->*entries).push_back(entry);
    return Handle([weak = weak_from_this(), entries, entry] {
      const auto core = weak.lock();
      if (!core) return;
      const std::scoped_lock lock(*core->mutex_);
      std::erase((*core).*entries, entry);
    });
  }

  Write describe(const Request& request, const std::string& verb) const {
    return {.time = cluster_.executor.wall_time(),
            .manager = request.manager(),
            .verb = verb,
            .kind = request.resource->kind,
            .ns = request.key.ns,
            .name = request.key.name,
            .subresource = request.subresource,
            .dry_run = request.dry_run};
  }

  void admit(Request& request, const std::string& verb) const {
    if (policies_.empty()) return;
    Write write = describe(request, verb);
    if (write.name.empty()) {
      std::string body(request.body);
      strip_json_space(body);
      write.name = JsonView(body)["metadata"]["name"].string();
    }
    for (const Policy& policy : policies_) {
      const std::string objection = (*policy)(write);
      if (objection.empty()) continue;
      request.key.name = write.name;
      throw forbidden(request.resource->subject(write.name), objection);
    }
  }

  HttpResponse serve(const HttpRequest& http) {
    if (http.body.size() > max_body_bytes) {
      throw Refusal(413, "RequestEntityTooLarge",
                    fmt::format("Request entity too large: limit is {}", max_body_bytes));
    }
    const Target target = Target::parse(http.target);
    auto request = Request::route(http, target, cluster_.catalog);
    if (!request) {
      auto description = describe_server(cluster_.catalog, http, target);
      if (description && http.method != "GET") throw method_not_allowed();
      if (description) return std::move(*description);
      return {.status = 404,
              .headers = {{"Content-Type", "text/plain; charset=utf-8"}},
              .body = "404 page not found\n"};
    }
    const std::string verb = verb_of(*request);
    if (verb.empty()) throw method_not_allowed();
    if (verb == "get") return get(cluster_, *request);
    if (verb == "list") return list(cluster_, *request);
    return verb == "watch" ? serve_watch(*request) : serve_write(*request, verb, false);
  }

  HttpResponse serve_watch(const Request& request) {
    const std::chrono::seconds asked(std::min<std::int64_t>(request.number("timeoutSeconds"), INT32_MAX));
    Watch watch(request, cluster_.store, options_.streaming_lists,
                std::max<std::size_t>(options_.history, 1000));
    HttpResponse response = json_response(200, "");
    response.stream =
        watches_->open(std::move(watch), asked > 0s ? asked : cluster_.executor.between(30min, 1h));
    return response;
  }

  HttpResponse serve_write(Request& request, const std::string& verb, bool by_collector) {
    const Revision before = cluster_.store.revision();
    HttpResponse response = answer_or_refuse([&] {
      if (!by_collector) admit(request, verb);
      if (verb == "deletecollection") return remove_collection(cluster_, request);
      return verb == "delete" ? remove(cluster_, request) : write(cluster_, request);
    });
    for (const std::string& warning : request.warnings)
      response.headers.emplace_back("Warning", warning_header(warning));
    if (!listeners_.empty()) {
      Write& report = unreported_.emplace_back(describe(request, verb));
      report.code = response.status;
      report.changed = cluster_.store.revision() != before;
      report.by_collector = by_collector;
    }
    return response;
  }

  void observe(const std::string& collection, const Change& change) {
    watches_->observe(collection, change);
    collector_.observe(collection, change);
    if (collection != definition_collection) return;
    if (change.after) {
      cluster_.catalog.define(change.after);
    } else {
      cluster_.catalog.forget(change.before.name());
      watches_->end(change.before.name());
    }
  }

  // Starts the collector if it has work, unlocks, and reports the writes.
  void finish(std::unique_lock<std::mutex>& lock) {
    if (collector_.has_work() && !std::exchange(collector_posted_, true)) {
      cluster_.executor.post([weak = weak_from_this()] {
        if (const auto core = weak.lock()) core->collect();
      });
    }
    const std::vector<Write> writes = std::exchange(unreported_, {});
    const std::vector<Listener> listeners = writes.empty() ? std::vector<Listener>() : listeners_;
    lock.unlock();
    for (const Write& write : writes) {
      for (const Listener& listener : listeners) (*listener)(write);
    }
  }

  void collect() {
    std::unique_lock lock(*mutex_);
    collector_posted_ = false;
    if (collector_.has_work()) collector_.step();  // A restore may have taken the work away.
    finish(lock);
  }

  std::shared_ptr<std::mutex> mutex_ = std::make_shared<std::mutex>();
  Options options_;
  Cluster cluster_;
  std::shared_ptr<WatchHub> watches_;
  Collector collector_;
  bool collector_posted_ = false;
  std::vector<Listener> listeners_;
  std::vector<Policy> policies_;
  std::vector<Write> unreported_;
};

ApiServer::ApiServer(Executor& executor, Options options)
    : core_(std::make_shared<Core>(executor, options)) {}

ApiServer::~ApiServer() { core_->drop_watches(); }

Handle ApiServer::send(HttpRequest request, OnResponse on_response) {
  on_response(handle(request));
  return {};
}

HttpResponse ApiServer::handle(const HttpRequest& request) { return core_->handle(request); }

void ApiServer::compact() { core_->compact(); }

void ApiServer::drop_watches() { core_->drop_watches(); }

std::size_t ApiServer::open_watches() const { return core_->open_watches(); }

std::shared_ptr<const ApiServer::Backup> ApiServer::back_up() const { return core_->back_up(); }

void ApiServer::restore(const Backup& backup) { core_->restore(backup); }

Handle ApiServer::deny(std::function<std::string(const Write&)> objection) {
  return core_->deny(std::make_shared<const std::function<std::string(const Write&)>>(std::move(objection)));
}

Handle ApiServer::on_write(std::function<void(const Write&)> callback) {
  return core_->listen(std::make_shared<const std::function<void(const Write&)>>(std::move(callback)));
}

}  // namespace troupe::sim
