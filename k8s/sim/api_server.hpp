#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include <troupe/k8s/http/transport.hpp>
#include <troupe/k8s/objects/kind.hpp>

namespace troupe::sim {

/// One request that tried to change something, whatever came of it.
struct Write {
  MicroTime time;
  std::string manager;  ///< The `fieldManager`, else the User-Agent up to its first slash.
  std::string verb;     ///< create, update, patch, apply, delete or deletecollection.
  Kind kind;
  std::string ns;
  std::string name;  ///< For a create with `generateName`, the name that it got.
  std::string subresource;
  int code = 0;
  bool changed = false;  ///< Something was stored or removed.
  bool dry_run = false;
  bool by_collector = false;  ///< The server's own garbage collector made it.
};

struct ApiServerOptions {
  /// Follow owner references and empty deleted namespaces, as kube-controller-manager does.
  bool collect_garbage = true;
  /// Changes kept for each resource. A watch or a page from before them gets 410.
  std::size_t history = 5000;
  /// False answers `sendInitialEvents` as a server on an old etcd does: with one ERROR event.
  bool streaming_lists = true;
};

/// A Kubernetes 1.34 API server in memory; docs/simulator.md says how it differs from a real one.
/// Any thread may call it. Time, UIDs and generated names come from the executor, which also runs the
/// delivery of watch events and garbage collection: neither happens inside a request.
class ApiServer final : public Transport {
 public:
  using Options = ApiServerOptions;

  explicit ApiServer(Executor& executor, Options options = {});
  ApiServer(const ApiServer&) = delete;
  ApiServer& operator=(const ApiServer&) = delete;
  /// Open watches break.
  ~ApiServer() override;

  /// Answers inside the call. The answer to a watch has a `stream`.
  Handle send(HttpRequest request, OnResponse on_response) override;
  HttpResponse handle(const HttpRequest& request);

  /// Forgets all history: older resourceVersions and continue tokens now get 410. Open watches go on.
  void compact();
  /// Breaks every open watch as a lost connection does: events not yet read are gone.
  void drop_watches();
  std::size_t open_watches() const;
  /// All that is stored now, as etcd's snapshot holds it.
  struct Backup;
  std::shared_ptr<const Backup> back_up() const;
  /// Goes back to that, UIDs and resourceVersions included. Open watches break. It may be another server's.
  void restore(const Backup& backup);

  /// Until the Handle is dropped, answers 403 to each write for which `objection` gives a message, as an
  /// admission policy does. It is asked before the write, and must not use the server.
  Handle deny(std::function<std::string(const Write&)> objection);
  /// Calls back after each write request, on the thread that made it. The callback may use the server.
  Handle on_write(std::function<void(const Write&)> callback);

 private:
  class Core;
  std::shared_ptr<Core> core_;
};

}  // namespace troupe::sim
