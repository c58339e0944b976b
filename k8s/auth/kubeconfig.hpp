// Errors are one line that names the file and the key, and never quote a credential.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include <troupe/base/text.hpp>
#include <troupe/k8s/auth/cluster_config.hpp>

namespace troupe {

struct ConfigSearch {
  std::filesystem::path kubeconfig;
  std::string context;  ///< Empty for the current context.
  StringMap environment;
  std::filesystem::path service_account_dir = "/var/run/secrets/kubernetes.io/serviceaccount";
};

/// The first of: the explicit file, the files of KUBECONFIG, the pod's service account, ~/.kube/config.
ClusterConfig load_cluster_config(const ConfigSearch& search);

struct KubeconfigOrigin {
  std::filesystem::path file;  ///< For messages and relative paths.
  std::string context;         ///< Empty for the current context.
  /// False for text that others control, such as a Secret's. Then `exec`, `auth-provider` and file paths are
  /// refused: they would run a program or disclose this process's own credentials.
  bool trusted = true;
};

ClusterConfig parse_kubeconfig(std::string_view text, const KubeconfigOrigin& origin);

}  // namespace troupe
