#include <fmt/format.h>

#include <troupe/actors/core/cluster/cluster.hpp>
#include <troupe/actors/modelmesh/names.hpp>
#include <troupe/actors/modelmesh/rpc/etcd_config.hpp>

namespace troupe::modelmesh {
namespace {

/// In the order in which the original writes a copy.
struct Connection {
  std::string endpoints;
  std::string userid;
  std::string password;
  std::string root_prefix;
  std::string certificate;
  std::string certificate_file;
  std::string client_key;
  std::string client_key_file;
  std::string client_certificate;
  std::string client_certificate_file;
  std::string override_authority;

  static void schema(Schema<Connection>& s) {
    s.field(&Connection::endpoints).required();
    s.field(&Connection::root_prefix).rename("root_prefix");
    s.field(&Connection::certificate_file).rename("certificate_file");
    s.field(&Connection::client_key).rename("client_key");
    s.field(&Connection::client_key_file).rename("client_key_file");
    s.field(&Connection::client_certificate).rename("client_certificate");
    s.field(&Connection::client_certificate_file).rename("client_certificate_file");
    s.field(&Connection::override_authority).rename("override_authority");
  }
};
TROUPE_FIELDS(Connection, endpoints, userid, password, root_prefix, certificate, certificate_file, client_key,
              client_key_file, client_certificate, client_certificate_file, override_authority)

[[noreturn]] void refuse(const Secret& secret, std::string_view problem) {
  throw Error(fmt::format("the Secret {}: {}", secret.metadata.key().str(), problem));
}

const std::string& value_in(const Secret& secret, const std::string& key, std::string_view described) {
  const auto found = secret.data.find(key);
  if (found == secret.data.end()) refuse(secret, fmt::format("it lacks the key {}", described));
  return found->second.value;
}

Connection connection_in(const Secret& secret) {
  const auto& text = value_in(secret, etcd_secret_key, etcd_secret_key);
  try {
    return decode<Connection>(Object::parse(text).view());
  } catch (const Error& error) {
    refuse(secret, error.during(etcd_secret_key).what());
  }
}

std::optional<RpcTls> tls_of(const Secret& secret, const Connection& connection) {
  const auto pem = [&](const std::string& text, const std::string& file, std::string_view field) {
    return file.empty() ? text : value_in(secret, file, fmt::format("that {}_file names", field));
  };
  RpcTls tls{.roots = pem(connection.certificate, connection.certificate_file, "certificate"),
             .certificate =
                 pem(connection.client_certificate, connection.client_certificate_file, "client_certificate"),
             .key = pem(connection.client_key, connection.client_key_file, "client_key")};
  if (tls.certificate.empty() != tls.key.empty())
    refuse(secret, "a client's key and its certificate go together");
  tls.system_roots = tls.roots.empty();
  if (tls.system_roots && tls.key.empty() && !trim(connection.endpoints).starts_with("https://"))
    return std::nullopt;
  return tls;
}

}  // namespace

EtcdConfig read_etcd_config(const Secret& secret) {
  const auto connection = connection_in(secret);
  const auto tls = tls_of(secret, connection);
  EtcdConfig config{
      .user = connection.userid, .password = connection.password, .root_prefix = connection.root_prefix};
  for (const auto url : split(connection.endpoints, ',')) {
    if (auto address = host_of(trim(url)); !address.empty())
      config.members.push_back({{std::move(address)}, connection.override_authority, tls, true});
  }
  if (config.members.empty()) refuse(secret, "it names no endpoints");
  return config;
}

std::vector<std::string> etcd_file_keys(const Secret& secret) {
  try {
    const auto connection = connection_in(secret);
    std::vector keys{connection.certificate_file, connection.client_key_file,
                     connection.client_certificate_file};
    std::erase(keys, "");
    return keys;
  } catch (const Error&) {
    return {};
  }
}

BytesMap etcd_data_for(const Secret& secret, std::string_view ns, GoEscapes escapes) {
  read_etcd_config(secret);  // One that cannot work must not replace a copy that does.
  auto connection = connection_in(secret);
  connection.root_prefix = namespace_prefix(connection.root_prefix, ns);
  BytesMap data;
  for (const auto& key : etcd_file_keys(secret))
    data[key] = {value_in(secret, key, "that a *_file field names")};
  data[etcd_secret_key] = {go_json(encode(connection), escapes)};
  return data;
}

bool has_prefix_of_its_namespace(const Secret& secret) {
  try {
    return connection_in(secret).root_prefix.ends_with(namespace_prefix("", secret.metadata.ns));
  } catch (const Error&) {
    return false;
  }
}

std::string namespace_prefix(std::string_view root_prefix, std::string_view ns) {
  return fmt::format("{}/mm_ns/{}", root_prefix, ns);
}

}  // namespace troupe::modelmesh
