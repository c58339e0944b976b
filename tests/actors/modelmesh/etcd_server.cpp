#include "tests/actors/modelmesh/etcd_server.hpp"

#include <troupe/base/error.hpp>

#include "tests/support/control_plane.hpp"
#include "tests/support/eventually.hpp"

namespace troupe::test {
namespace {

std::string free_address() {
  const auto* code =
      "import socket; s = socket.create_server(('127.0.0.1', 0)); print(s.getsockname()[1], end='')";
  return "127.0.0.1:" + run({"python3", "-c", code}).output;
}

}  // namespace

EtcdServer::EtcdServer(const std::optional<Certificate>& tls)
    : url_((tls ? "https://" : "http://") + free_address()) {
  if (tls) {
    const auto certificate = folder_.write("tls.crt", tls->certificate_pem).string();
    const auto key = folder_.write("tls.key", tls->key_pem).string();
    server_flags_ = {"--cert-file", certificate, "--key-file", key, "--trusted-ca-file", certificate};
    client_flags_ = {"--cert", certificate, "--key", key, "--cacert", certificate};
  }
  start();
}

void EtcdServer::start(bool hidden) {
  static const auto program = control_plane_program("etcd");
  stop();
  serving_ = hidden ? url_.substr(0, url_.find("127.")) + free_address() : url_;
  std::vector<std::string> command{program,
                                   "--data-dir=" + (folder_.path() / "data").string(),
                                   "--listen-client-urls=" + serving_,
                                   "--advertise-client-urls=" + serving_,
                                   "--listen-peer-urls=http://127.0.0.1:0",
                                   "--heartbeat-interval=10",
                                   "--election-timeout=100"};
  command.insert(command.end(), server_flags_.begin(), server_flags_.end());
  process_ = std::make_unique<Process>(command);
  const auto serves = [&] { return process_->errors().contains("ready to serve client requests"); };
  if (!eventually([&] { return serves() || !process_->running(); }) || !serves())
    throw Error("etcd did not start: " + process_->errors());
}

std::string EtcdServer::ask(std::vector<std::string> arguments) const {
  static const auto program = control_plane_program("etcdctl");
  arguments.insert(arguments.begin(), client_flags_.begin(), client_flags_.end());
  arguments.insert(arguments.begin(), {program, "--endpoints", serving_, "--command-timeout=60s"});
  auto finished = run(arguments);
  if (finished.status != 0) throw Error("etcdctl: " + finished.errors);
  return std::move(finished.output);
}

void EtcdServer::require_password(const std::string& of_root) {
  ask({"user", "add", "root:" + of_root});
  ask({"auth", "enable"});
  client_flags_.push_back("--user=root:" + of_root);
}

}  // namespace troupe::test
