#include <list>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/base/yaml.hpp>
#include <troupe/k8s/auth/config_fields.hpp>
#include <troupe/k8s/auth/kubeconfig.hpp>

namespace troupe {
namespace {

namespace fs = std::filesystem;

/// Parsing YAML can take 250 times its size in memory. One cluster with its certificates needs about 6 KiB.
constexpr std::size_t max_untrusted_bytes = std::size_t{256} << 10;

/// A cluster, user or context, with the file that declared it.
struct Entry {
  ConfigFields fields;
  fs::path file;

  fs::path beside_file(const std::string& path) const { return fs::absolute(file.parent_path() / path); }
  fs::path path(const std::string& key) const {
    const auto text = fields.text(key);
    return text.empty() ? fs::path() : beside_file(text);
  }
  std::string data(const std::string& key) const {
    const auto text = fields.text(key);
    try {
      return base64_decode(trim(text));
    } catch (const Error&) {
      throw fields.error(key, "is not valid base64");
    }
  }
};

using Entries = std::map<std::string, Entry>;

void read_cluster(const Entry& cluster, ClusterConfig& config) {
  config.server = cluster.fields.text("server");
  config.ca_file = cluster.path("certificate-authority");
  config.ca_data = cluster.data("certificate-authority-data");
  config.tls_server_name = cluster.fields.text("tls-server-name");
  config.insecure_skip_tls_verify = cluster.fields.flag("insecure-skip-tls-verify");
  config.proxy_url = cluster.fields.text("proxy-url");
  config.disable_compression = cluster.fields.flag("disable-compression");
}

ExecConfig::Interactive read_interactive_mode(const ConfigFields& exec) {
  using enum ExecConfig::Interactive;
  const auto mode = exec.text("interactiveMode");
  if (mode == "Never") return never;
  if (mode == "Always") return always;
  if (mode == "IfAvailable" || (mode.empty() && exec.text("apiVersion") != exec_api_v1)) return if_available;
  throw exec.error("interactiveMode", "must be Never, IfAvailable or Always");
}

ExecConfig read_exec(const Entry& user, const Entry& cluster) {
  const auto fields = user.fields.map("exec");
  ExecConfig exec{.api_version = fields.text("apiVersion"),
                  .command = fields.text("command"),
                  .args = fields.texts("args"),
                  .install_hint = fields.text("installHint"),
                  .interactive = read_interactive_mode(fields),
                  .provide_cluster_info = fields.flag("provideClusterInfo")};
  if (exec.command.contains('/')) exec.command = user.beside_file(exec.command);
  for (const auto& variable : fields.maps("env")) {
    const auto name = variable.text("name");
    if (name.empty() || name.contains('=')) throw variable.error("name", "must be a variable's name");
    exec.env[name] = variable.text("value");
  }
  for (const auto& extension : cluster.fields.maps("extensions")) {
    if (extension.text("name") == "client.authentication.k8s.io/exec") {
      exec.cluster_extension = extension.json("extension");
    }
  }
  return exec;
}

void read_user(const Entry& user, const Entry& cluster, ClusterConfig& config) {
  const ConfigFields& fields = user.fields;
  if (fields.has("auth-provider")) {
    if (fields.has("exec")) throw fields.error("auth-provider", "and exec are both set; keep exec");
    throw fields.error("auth-provider", quoted_name(fields.map("auth-provider").text("name")) +
                                            " is not supported; use an exec plugin");
  }
  config.token = trim(fields.text("token"));
  config.token_file = user.path("tokenFile");
  config.certificate_file = user.path("client-certificate");
  config.certificate_data = user.data("client-certificate-data");
  config.key_file = user.path("client-key");
  config.key_data = user.data("client-key-data");
  config.username = fields.text("username");
  config.password = fields.text("password");
  if (fields.has("exec")) config.exec = read_exec(user, cluster);
  config.impersonate = {
      .user = fields.text("as"), .uid = fields.text("as-uid"), .groups = fields.texts("as-groups")};
  const auto extra = fields.map("as-user-extra");
  for (const auto& key : extra.keys()) config.impersonate.extra[key] = extra.texts(key);
}

void check(const ClusterConfig& config, const Entry& entry, const std::string& what) {
  try {
    check_cluster_config(config);
  } catch (const Error& error) {
    throw error.during(entry.file.string() + ": " + what);
  }
}

void refuse_untrusted(const ConfigFields& fields) {
  constexpr std::string_view problem = "is not allowed in a kubeconfig from an untrusted source";
  for (const char* key : {"exec", "auth-provider"}) {
    if (fields.has(key)) throw fields.error(key, problem);
  }
  for (const char* key : {"certificate-authority", "client-certificate", "client-key", "tokenFile"}) {
    if (!fields.text(key).empty()) throw fields.error(key, problem);
  }
}

/// The merge of some files: the first to name an entry supplies all of it.
class Kubeconfig {
 public:
  void add(std::string_view text, const fs::path& file, bool trusted) {
    files_ += (files_.empty() ? "" : ":") + file.string();
    try {
      if (!trusted && text.size() > max_untrusted_bytes)
        throw Error("a kubeconfig from an untrusted source is over the limit of 256 KiB");
      documents_.push_back(parse_yaml(text));
    } catch (const Error& error) {
      throw error.during(file.string());
    }
    const ConfigFields root(documents_.back(), file.string() + ": ");
    if (const auto kind = root.text("kind"); !kind.empty() && kind != "Config") {
      throw root.error("kind", "must be Config");
    }
    if (current_context_.empty()) current_context_ = root.text("current-context");
    clusters_.merge(read_entries(root, "cluster", file, trusted));
    users_.merge(read_entries(root, "user", file, trusted));
    contexts_.merge(read_entries(root, "context", file, trusted));
  }

  void add_file(const fs::path& file) { add(read_file(file), file, true); }
  bool empty() const { return documents_.empty(); }

  ClusterConfig select(const std::string& wanted_context) const {
    const auto& name = wanted_context.empty() ? current_context_ : wanted_context;
    if (name.empty()) throw Error(files_ + ": current-context is not set, and no context was asked for");
    const auto found = contexts_.find(name);
    if (found == contexts_.end()) throw Error(files_ + ": there is no context " + quoted_name(name));
    const ConfigFields& context = found->second.fields;

    ClusterConfig config;
    if (auto space = context.text("namespace"); !space.empty()) config.default_namespace = std::move(space);
    const Entry& cluster = named_by(context, "cluster", clusters_);
    read_cluster(cluster, config);
    check(config, cluster, "cluster " + quoted_name(context.text("cluster")));
    if (context.text("user").empty()) return config;
    const Entry& user = named_by(context, "user", users_);
    read_user(user, cluster, config);
    check(config, user, "user " + quoted_name(context.text("user")));
    return config;
  }

 private:
  static Entries read_entries(const ConfigFields& root, const std::string& sort, const fs::path& file,
                              bool trusted) {
    Entries entries;
    for (const auto& item : root.maps(sort + "s")) {
      const auto name = item.text("name");
      const auto fields =
          item.map(sort).renamed(fmt::format("{}: {} {}: ", file.string(), sort, quoted_name(name)));
      if (!trusted) refuse_untrusted(fields);
      if (!entries.try_emplace(name, fields, file).second) {
        throw root.error(sort + "s", "has the name " + quoted_name(name) + " twice");
      }
    }
    return entries;
  }

  static const Entry& named_by(const ConfigFields& context, const std::string& key, const Entries& entries) {
    const auto name = context.text(key);
    const auto found = entries.find(name);
    if (found != entries.end()) return found->second;
    throw context.error(key, name.empty() ? "is not set" : quoted_name(name) + " is not defined");
  }

  std::list<Json> documents_;
  std::string files_;
  std::string current_context_;
  Entries clusters_;
  Entries users_;
  Entries contexts_;
};

std::string variable(const ConfigSearch& search, std::string_view name) {
  const auto found = search.environment.find(name);
  return found != search.environment.end() ? found->second : "";
}

/// A file that cannot be looked at is not missing: reading it reports why.
bool missing(const fs::path& file) {
  std::error_code ignored;
  return fs::status(file, ignored).type() == fs::file_type::not_found;
}

Kubeconfig merge_files(std::string_view list) {
  Kubeconfig merged;
  std::set<std::string_view> seen;
  for (const auto file : split(list, ':')) {
    if (!file.empty() && seen.insert(file).second && !missing(file)) merged.add_file(file);
  }
  if (merged.empty()) throw Error("no file that KUBECONFIG names exists: " + quoted_name(list));
  return merged;
}

ClusterConfig in_cluster_config(const ConfigSearch& search) {
  const auto host = variable(search, "KUBERNETES_SERVICE_HOST");
  const auto& folder = search.service_account_dir;
  ClusterConfig config{.server = fmt::format("https://{}:{}", host.contains(':') ? "[" + host + "]" : host,
                                             variable(search, "KUBERNETES_SERVICE_PORT")),
                       .token_file = folder / "token"};
  if (!missing(folder / "ca.crt")) config.ca_file = folder / "ca.crt";
  auto space = variable(search, "POD_NAMESPACE");
  if (space.empty() && !missing(folder / "namespace")) space = trim(read_file(folder / "namespace"));
  if (!space.empty()) config.default_namespace = space;
  try {
    check_cluster_config(config);
  } catch (const Error& error) {
    throw error.during("KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT");
  }
  return config;
}

ClusterConfig load_file(const fs::path& file, const std::string& context) {
  return parse_kubeconfig(read_file(file), {.file = file, .context = context});
}

}  // namespace

ClusterConfig parse_kubeconfig(std::string_view text, const KubeconfigOrigin& origin) {
  Kubeconfig kubeconfig;
  kubeconfig.add(text, origin.file.empty() ? "kubeconfig" : origin.file, origin.trusted);
  return kubeconfig.select(origin.context);
}

ClusterConfig load_cluster_config(const ConfigSearch& search) {
  if (!search.kubeconfig.empty()) return load_file(search.kubeconfig, search.context);
  if (const auto list = variable(search, "KUBECONFIG"); !list.empty()) {
    return merge_files(list).select(search.context);
  }
  const auto token = search.service_account_dir / "token";
  const bool in_pod = !variable(search, "KUBERNETES_SERVICE_HOST").empty() &&
                      !variable(search, "KUBERNETES_SERVICE_PORT").empty();
  // Someone who names a context does not mean the pod's own cluster.
  if (in_pod && search.context.empty() && !missing(token)) return in_cluster_config(search);
  const auto home = variable(search, "HOME");
  const auto home_file = fs::path(home.empty() ? "~" : home) / ".kube" / "config";
  if (!home.empty() && !missing(home_file)) return load_file(home_file, search.context);

  std::string pod = "this is not a pod";
  if (in_pod)
    pod = search.context.empty() ? token.string() + " is not mounted" : "a service account has no contexts";
  throw Error(fmt::format(
      "no cluster is configured: --kubeconfig and KUBECONFIG are not set, {}, and {} does not exist", pod,
      home_file.string()));
}

}  // namespace troupe
