#include <etcd.pb.h>
#include <fmt/format.h>

#include <troupe/actors/modelmesh/models/registration.hpp>
#include <troupe/actors/modelmesh/rpc/etcd.hpp>
#include <troupe/base/await.hpp>
#include <troupe/base/log.hpp>
#include <troupe/base/redaction.hpp>

namespace troupe::modelmesh {
namespace {

constexpr auto log_in_method = "/etcdserverpb.Auth/Authenticate";
constexpr auto range_method = "/etcdserverpb.KV/Range";
constexpr auto watch_method = "/etcdserverpb.Watch/Watch";

constexpr int page_size = 1000;
constexpr Duration after_failed_list = 3s;
constexpr Duration after_closed_watch = 1s;

/// A server or a proxy may repeat a credential in a complaint, and complaints are logged.
RpcReply without_secret(RpcReply reply, const std::string& secret) {
  if (reply.code != RpcCode::ok) reply.body = mask_secrets(std::move(reply.body), {secret});
  return reply;
}

/// gRPC names the address that it could not reach, and etcd may name a key or a user.
std::string without_settings(std::string text, const EtcdConfig& config, const std::string& path) {
  std::vector values{path, config.password, config.root_prefix, config.user};
  for (const auto& member : config.members) {
    const auto& address = member.addresses.front();
    values.insert(values.end(), {address, address.substr(0, address.rfind(':')), member.authority});
  }
  return mask_secrets(std::move(text), values);
}

std::string token_of(const Etcd::Session& session) {
  const auto token = session.metadata.find("token");
  return token == session.metadata.end() ? "" : token->second;
}

Task<RpcReply> ask(const Etcd::Session& session, const char* method,
                   const google::protobuf::MessageLite& request) {
  co_return co_await wait_for<RpcReply>(
      [&](const Reply<RpcReply>& reply) {
        return session.channel->call({method, request.SerializeAsString(), session.metadata}, reply);
      },
      rpc_timeout);
}

template <class Message>
Message parsed(const RpcReply& reply, const char* method) {
  Message message;
  if (!message.ParseFromString(reply.value(method)))
    throw Error(fmt::format("{}: the answer is not etcd's", method));
  return message;
}

/// The keys under one folder, and what a change to one of them means. A watch calls it on another thread.
class Folder {
 public:
  Folder(std::string path, OnVModel on_vmodel) : path_(std::move(path)), on_vmodel_(std::move(on_vmodel)) {}
  virtual ~Folder() = default;

  const std::string& path() const { return path_; }
  /// The first key past it: '0' follows '/'.
  std::string end() const { return path_.substr(0, path_.size() - 1) + '0'; }
  virtual bool needs_values() const = 0;

  void begin_list(std::int64_t revision) {
    const std::scoped_lock lock(mutex_);
    // After a restore from a backup, revisions say nothing.
    if (revision < told_up_to_) told_up_to_ = 0;
    ++lists_;
  }

  void listed(const wire::KeyValue& entry) {
    const std::scoped_lock lock(mutex_);
    if (entry.key().starts_with(path_))
      put(entry.key().substr(path_.size()), entry.value(), entry.mod_revision() > told_up_to_);
  }

  void end_list(std::int64_t revision) {
    const std::scoped_lock lock(mutex_);
    told_up_to_ = revision;
    drop_unlisted();
  }

  void changed(const wire::WatchReply::Event& event) {
    const auto& entry = event.entry();
    if (!entry.key().starts_with(path_)) return;
    const auto name = entry.key().substr(path_.size());
    const std::scoped_lock lock(mutex_);
    event.deleted() ? drop(name) : put(name, entry.value(), true);
    told_up_to_ = std::max(told_up_to_, entry.mod_revision());
  }

 protected:
  void tell(const VModelName& vmodel) const { on_vmodel_(vmodel); }
  std::uint32_t list_number() const { return lists_; }

 private:
  virtual void put(const std::string& name, const std::string& value, bool is_news) = 0;
  virtual void drop(const std::string& /*name*/) {}
  virtual void drop_unlisted() {}

  std::string path_;
  OnVModel on_vmodel_;
  std::mutex mutex_;
  std::int64_t told_up_to_ = 0;
  std::uint32_t lists_ = 0;
};

/// A key for each model, whose id names its vmodel.
class Models final : public Folder {
 public:
  using Folder::Folder;
  bool needs_values() const override { return false; }

 private:
  void put(const std::string& name, const std::string& /*value*/, bool is_news) override {
    if (const auto vmodel = is_news ? vmodel_of(name) : std::nullopt) tell(*vmodel);
  }
};

/// A key for each vmodel. Its value names the owner, so that is remembered for when the key goes.
class VModels final : public Folder {
 public:
  using Folder::Folder;
  bool needs_values() const override { return true; }

 private:
  struct Known {
    std::string owner;
    std::uint32_t last_list = 0;
  };

  void put(const std::string& name, const std::string& value, bool is_news) override {
    std::string owner;
    try {
      owner = Object::parse(value)["o"].string();
    } catch (const Error&) {
      return;
    }
    auto& known = known_[name];
    if (owner.empty()) owner = predictor_source_id;
    // The earlier owner has lost it, though the deletion went unseen.
    if (!known.owner.empty() && known.owner != owner) tell({name, known.owner});
    known = {owner, list_number()};
    if (is_news) tell({name, owner});
  }

  void drop(const std::string& name) override {
    if (const auto gone = known_.extract(name)) tell({name, gone.mapped().owner});
  }

  void drop_unlisted() override {
    std::erase_if(known_, [this](const auto& entry) {
      const bool gone = entry.second.last_list != list_number();
      if (gone) tell({entry.first, entry.second.owner});
      return gone;
    });
  }

  std::map<std::string, Known> known_;
};

/// Gives the revision that all its pages were read at.
Task<std::int64_t> list(const Etcd::Session& session, Folder& folder) {
  wire::RangeRequest request;
  request.set_key(folder.path());
  request.set_range_end(folder.end());
  request.set_limit(page_size);
  request.set_keys_only(!folder.needs_values());
  for (bool first = true;; first = false) {
    const auto reply = without_secret(co_await ask(session, range_method, request), token_of(session));
    const auto page = parsed<wire::RangeReply>(reply, range_method);
    if (first) {
      request.set_revision(page.header().revision());
      folder.begin_list(request.revision());
    }
    for (const auto& entry : page.entries()) folder.listed(entry);
    if (!page.more() || page.entries().empty()) break;
    request.set_key(page.entries().rbegin()->key() + '\0');
  }
  folder.end_list(request.revision());
  co_return request.revision();
}

/// Ends when the stream does, or etcd cancels the watch, as it does once that revision is compacted. Gives
/// etcd's reason, if it has one.
Task<std::string> watch(const Etcd::Session& session, std::shared_ptr<Folder> folder, std::int64_t after) {
  wire::WatchRequest request;
  request.mutable_create()->set_key(folder->path());
  request.mutable_create()->set_range_end(folder->end());
  request.mutable_create()->set_start_revision(after + 1);
  const auto reason = std::make_shared<std::string>();
  const auto on_message = [folder, reason](const std::string& bytes) {
    wire::WatchReply reply;
    if (!reply.ParseFromString(bytes)) return false;
    for (const auto& event : reply.events()) folder->changed(event);
    *reason = reply.cancel_reason();
    return !reply.canceled() && reply.compact_revision() == 0;
  };
  co_await wait_for<RpcReply>([&](const Reply<RpcReply>& reply) {
    return session.channel->stream({watch_method, request.SerializeAsString(), session.metadata}, on_message,
                                   reply);
  });
  co_return redact(mask_secrets(*reason, {token_of(session)}));
}

Task<> follow(std::shared_ptr<Etcd> etcd, std::string ns, std::shared_ptr<Folder> folder) {
  const auto masked = [&](const std::string& text) {
    return without_settings(text, etcd->config(), folder->path());
  };
  std::string last_problem;
  for (;;) {
    auto pause = after_closed_watch;
    std::optional<Etcd::Session> session;
    try {
      session = co_await etcd->session();
      const auto revision = co_await list(*session, *folder);
      if (!std::exchange(last_problem, "").empty()) log::info("etcd answers again", {{"namespace", ns}});
      const auto reason = co_await watch(*session, folder, revision);
      if (reason.empty()) {
        log::debug("a watch of etcd ended", {{"namespace", ns}});
      } else {
        log::warn("etcd cancelled a watch", {{"namespace", ns}, {"reason", masked(reason)}});
      }
    } catch (const Error& error) {
      if (session) etcd->failed(*session);
      if (std::exchange(last_problem, error.what()) != error.what())
        log::error("cannot list a mesh's keys in etcd; retrying",
                   {{"namespace", ns}, {"error", masked(error.what())}});
      pause = after_failed_list;
    }
    session.reset();
    co_await sleep_for(pause);
  }
}

/// Empty if etcd asks for none.
Task<std::string> token_for(const Etcd::Session& session, const EtcdConfig& config) {
  wire::LogInRequest request;
  request.set_name(config.user);
  request.set_password(config.password);
  const auto reply = without_secret(co_await ask(session, log_in_method, request), config.password);
  if (reply.code == RpcCode::failed_precondition && reply.body.contains("authentication is not enabled"))
    co_return "";
  co_return parsed<wire::LogInReply>(reply, log_in_method).token();
}

}  // namespace

Etcd::Etcd(std::shared_ptr<RpcNetwork> network, EtcdConfig config)
    : network_(std::move(network)),
      config_(std::move(config)),
      // A member that has lost its leader then ends our watches, rather than leave them silent.
      current_{.channel = network_->open(config_.members.front()), .metadata = {{"hasleader", "true"}}} {}

// Checking a password is costly for etcd, so one caller logs in for all.
Task<Etcd::Session> Etcd::session() {
  const auto turn = co_await logging_in_.acquire();
  auto [session, ready] = [this] {
    const std::scoped_lock lock(mutex_);
    return std::pair(current_, logged_in_ || config_.user.empty() || config_.password.empty());
  }();
  if (ready) co_return session;
  const auto token = co_await attempt(token_for(session, config_));
  if (!token) {
    failed(session);
    throw Error(token.error());
  }
  if (!token->empty()) session.metadata["token"] = *token;
  const std::scoped_lock lock(mutex_);
  if (current_.number == session.number) {
    current_ = session;
    logged_in_ = true;
  }
  co_return session;
}

void Etcd::failed(const Session& session) {
  const std::scoped_lock lock(mutex_);
  if (session.number != current_.number) return;
  ++current_.number;
  current_.metadata.erase("token");
  logged_in_ = false;
  const auto& members = config_.members;
  if (members.size() > 1) current_.channel = network_->open(members[current_.number % members.size()]);
}

Task<> follow_vmodels(std::shared_ptr<Etcd> etcd, MeshKeys mesh, OnVModel on_vmodel) {
  return follow(std::move(etcd), mesh.ns,
                std::make_shared<VModels>(mesh.prefix + "/vmodels/", std::move(on_vmodel)));
}

Task<> follow_models(std::shared_ptr<Etcd> etcd, MeshKeys mesh, OnVModel on_vmodel) {
  return follow(std::move(etcd), mesh.ns,
                std::make_shared<Models>(mesh.prefix + "/registry/", std::move(on_vmodel)));
}

}  // namespace troupe::modelmesh
