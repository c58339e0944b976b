#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>

#include <fmt/format.h>
#include <unistd.h>

#include <troupe/k8s/http/live_executor.hpp>
#include <troupe/runtime/cli/arguments.hpp>
#include <troupe/runtime/cli/commands.hpp>
#include <troupe/runtime/cli/sandbox_cluster.hpp>
#include <troupe/runtime/file_limit.hpp>
#include <troupe/runtime/signals.hpp>

namespace troupe::cli {
namespace {

namespace fs = std::filesystem;

constexpr int max_clusters = 10'000;

struct SandboxOptions {
  int clusters = 1;
  std::string dir;
};

/// Nothing if the user only asked for help or the version.
std::optional<SandboxOptions> read_options(std::vector<std::string> arguments) {
  SandboxOptions options;
  Settings settings;
  settings.add("clusters", options.clusters, "How many to serve, each on a port of its own").at_least(1);
  settings.add("dir", options.dir, "Where to write cluster-1.kubeconfig and so on; required");
  if (!read_arguments(settings, "troupe sandbox",
                      "Serves simulated clusters on loopback, in memory, until SIGTERM or SIGINT.",
                      std::move(arguments)))
    return std::nullopt;
  if (options.dir.empty()) throw Error(ErrorKind::usage, "sandbox needs --dir, a folder for the kubeconfigs");
  if (options.clusters > max_clusters)
    throw Error(ErrorKind::usage, fmt::format("--clusters: must be at most {}", max_clusters));
  return options;
}

/// The file appears whole, and only its owner can ever read it.
void write_private_file(const fs::path& path, std::string_view text) {
  auto draft = (path.parent_path() / ".draft-XXXXXX").string();
  const int fd = mkstemp(draft.data());
  errno = fd < 0 ? errno : ENOSPC;  // A short write sets none.
  const bool written = fd >= 0 && write(fd, text.data(), text.size()) == std::ssize(text) &&
                       std::rename(draft.c_str(), path.c_str()) == 0;
  const std::error_code cause(errno, std::generic_category());
  if (fd >= 0) close(fd);
  if (written) return;
  if (fd >= 0) unlink(draft.c_str());
  throw Error(fmt::format("cannot write {}: {}", path.string(), cause.message()));
}

std::string shell_word(const std::string& text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return std::isalnum(c) || std::strchr("/._-", c); }))
    return text;
  return fmt::format("'{}'", fmt::join(split(text, '\''), R"('\'')"));
}

void print_welcome(const fs::path& dir, int clusters) {
  fmt::print(
      "Serving {} simulated cluster{}, with a kubeconfig for each in {}. In another terminal, try:\n\n"
      "  export KUBECONFIG={}\n"
      "  kubectl get namespaces\n"
      "  troupe crds nexus | kubectl apply -f -\n\n"
      "Ctrl-C stops the sandbox and forgets its objects.\n",
      clusters, clusters == 1 ? "" : "s", dir.string(), shell_word(dir / "cluster-1.kubeconfig"));
  std::ignore = std::fflush(stdout);
}

}  // namespace

int sandbox_command(std::vector<std::string> arguments) {
  const auto options = read_options(std::move(arguments));
  if (!options) return 0;
  const auto dir = fs::absolute(options->dir).lexically_normal();
  std::error_code problem;
  fs::create_directories(dir, problem);
  if (problem) throw Error(fmt::format("--dir: cannot create {}: {}", dir.string(), problem.message()));

  report_fatal_signals();
  raise_open_file_limit();
  StopSignals signals;
  LiveExecutor executor;
  const auto certificate = self_signed_certificate({"127.0.0.1", "localhost"});
  std::list<SandboxCluster> clusters;
  while (std::ssize(clusters) < options->clusters) clusters.emplace_back(executor, certificate);
  for (int number = 0; const auto& cluster : clusters) {
    const auto name = fmt::format("cluster-{}", ++number);
    write_private_file(dir / (name + ".kubeconfig"), cluster.kubeconfig(name));
  }
  print_welcome(dir, options->clusters);
  signals.wait();
  return 0;
}

}  // namespace troupe::cli
