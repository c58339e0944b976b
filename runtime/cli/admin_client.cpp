#include <future>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <troupe/base/json.hpp>
#include <troupe/base/terminal.hpp>
#include <troupe/k8s/auth/live_network.hpp>
#include <troupe/k8s/http/url.hpp>
#include <troupe/runtime/cli/admin_client.hpp>
#include <troupe/runtime/run_options.hpp>

namespace troupe::cli {
namespace {

// Longer than the listener waits for a stuck scheduler.
constexpr Duration longest_wait = 15s;

}  // namespace

AdminClient::AdminClient(Settings& settings) : address_(RunOptions().admin_bind_address) {
  // No prefix for all: beside a manager, TROUPE_CONFIG names a file of that manager's settings.
  settings.add("admin", address_, "The manager's --admin-bind-address")
      .variable("TROUPE_ADMIN")
      .check([](const std::string& text) {
        if (!parse_host_port(text)) throw Error("expected HOST:PORT");
      });
  settings.add("output", output_, "How to print it")
      .flag("o")
      .variable("TROUPE_OUTPUT")
      .one_of({"text", "json"});
}

std::string AdminClient::get(const std::string& target) const {
  std::promise<Result<HttpResponse>> reply;
  auto answered = reply.get_future();
  LiveExecutor executor;
  LiveNetwork network(executor, {});
  const auto address = address_.starts_with(':') ? "127.0.0.1" + address_ : address_;
  const auto transport = network.connect({.server = "http://" + address});
  const auto request = transport->send(
      {.target = target}, [&reply](Result<HttpResponse> response) { reply.set_value(std::move(response)); });
  const auto step = fmt::format("no manager answers at {}; see --admin", address);
  if (answered.wait_for(longest_wait) != std::future_status::ready) throw Error(step);
  const auto response = answered.get();
  if (!response) throw response.error().during(step);
  if (response->status != 200)
    throw Error(fmt::format("{} answered {}: {:?}", address, response->status,
                            trim(truncate_utf8(response->body, 200))));
  return minify_json(response->body);
}

bool AdminClient::print_if_json(const std::string& text) const {
  if (output_ == "json") fmt::print("{}\n", parse_json(text).dump(2));
  return output_ == "json";
}

std::string printable(JsonView value) {
  return without_controls(value.is_string() ? value.string() : std::string(value ? value.text() : ""));
}

std::string format_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t at = 0; at < row.size(); ++at) widths[at] = std::max(widths[at], row[at].size());
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t at = 0; at < row.size(); ++at) text += fmt::format("{:<{}}", row[at], widths[at] + 2);
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace troupe::cli
