#pragma once

#include <functional>
#include <optional>

#include <troupe/k8s/client/discovery.hpp>
#include <troupe/k8s/client/requester.hpp>
#include <troupe/k8s/client/write.hpp>
#include <troupe/k8s/objects/object.hpp>

namespace troupe {

/// Which objects of a kind to list or watch.
struct Query {
  Kind kind;
  std::string ns;  ///< Empty for all namespaces.
  std::string label_selector;
  std::string field_selector;
  bool metadata_only = false;
};

/// Talks to one API server. It has no cache and no actors, and is safe on any thread.
class Client {
 public:
  /// Is given each object's compact text, which is not yet checked and may lack `apiVersion` and `kind`.
  using OnItem = std::function<void(JsonView item)>;

  Client(Executor& executor, std::shared_ptr<Transport> transport, Metrics metrics,
         ClientOptions options = {});

  /// Empty if the server says that there is no such object.
  Task<std::optional<Object>> get(Kind kind, Key key, CallOptions options = {});
  /// The latest state, read in pages.
  Task<std::vector<Object>> list(Query query);
  /// Returns the list's resourceVersion. If the pages expire, it calls `restart` and begins again unpaged.
  Task<std::string> list(const Query& query, int page_size, const OnItem& on_item,
                         const std::function<void()>& restart);
  /// The resourceVersion that a list would have now.
  Task<std::string> latest_version(const Query& query);
  /// The lines of a watch. `parameters` are added to the query's.
  Task<std::shared_ptr<BodyStream>> watch(const Query& query, const StringMap& parameters);

  /// The object as stored. After a delete, the object if it lingers and else an empty one; a missing object
  /// counts as deleted.
  Task<Object> write(Write write, CallOptions options = {});

  Discovery& discovery() { return discovery_; }
  Requester& requester() { return requester_; }
  Executor& executor() const { return requester_.executor(); }

 private:
  Task<HttpRequest> collection_request(const Query& query, std::string_view metadata_kind);
  Task<HttpResponse> send(const Kind& kind, Call call);
  Task<std::string> read_page(const Query& query, int limit, std::string_view token);

  Requester requester_;
  Discovery discovery_{requester_};
};

/// The reply to a write shows that the object has left the store: nothing holds back its deletion.
bool is_gone(const Object& reply);

}  // namespace troupe
