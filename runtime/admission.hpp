// Admission webhooks: the API server asks before it stores an object. They answer on every replica, from the
// start, and change nothing themselves.
#pragma once

#include <functional>
#include <map>

#include <troupe/base/task.hpp>
#include <troupe/k8s/objects/metadata.hpp>

namespace troupe {

struct AdmissionRequest {
  enum class Operation : std::uint8_t { create, update, remove, connect };

  Operation operation = Operation::create;
  Kind kind;
  Key key;
  std::string subresource;
  std::string user;
  std::vector<std::string> groups;
  bool dry_run = false;
  Object object;      ///< Empty for a removal.
  Object old_object;  ///< Empty for a creation.
  /// Reads another object from the server. Put the right to do so in the family's `extra_rights`.
  std::function<Task<std::optional<Object>>(Kind, Key)> fetch;
};

struct AdmissionResponse {
  bool allowed = true;
  int code = 0;
  std::string message;
  std::vector<std::string> warnings;
  /// What to store in place of the request's object, if it is not empty.
  Object changed;
};

inline AdmissionResponse allow() { return {}; }
inline AdmissionResponse deny(std::string message, int code = 403) {
  return {.allowed = false, .code = code, .message = std::move(message)};
}

/// Handlers by path. They share one thread, so none may block. One that throws refuses its request with 500.
class Webhooks {
 public:
  using Handler = std::function<Task<AdmissionResponse>(const AdmissionRequest&)>;

  /// Throws Error if the path is taken, or does not begin with a slash.
  void add(std::string path, Handler handler);
  void add(std::string path, std::function<AdmissionResponse(const AdmissionRequest&)> handler);

  /// `check` is `AdmissionResponse(const T&)`. Removals are allowed, and what cannot be decoded gets 400.
  template <Resource T, class Check>
  void validate(std::string path, Check check) {
    add_decoding<T>(std::move(path), [check](T object, const Object& /*sent*/) { return check(object); });
  }
  /// `edit` is `void(T&)`. Only what it changes is patched.
  template <Resource T, class Edit>
  void mutate(std::string path, Edit edit) {
    add_decoding<T>(std::move(path), [edit](T object, const Object& sent) {
      const auto before = encode(object);
      edit(object);
      return AdmissionResponse{.changed = with_edit(sent, before, encode(object))};
    });
  }

  const std::map<std::string, Handler>& handlers() const { return handlers_; }

 private:
  template <class T, class Judge>
  void add_decoding(std::string path, Judge judge) {
    add(std::move(path), [judge](const AdmissionRequest& request) -> AdmissionResponse {
      if (!request.object) return allow();
      std::optional<T> object;
      try {
        object = decode<T>(request.object);
      } catch (const Error& error) {
        return deny(error.what(), 400);
      }
      return judge(std::move(*object), request.object);
    });
  }
  static Object with_edit(const Object& sent, const std::string& before, const std::string& after);

  std::map<std::string, Handler> handlers_;
};

}  // namespace troupe
