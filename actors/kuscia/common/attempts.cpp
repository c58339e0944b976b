#include <fmt/format.h>

#include <troupe/actors/kuscia/common/attempts.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe::kuscia {
namespace {

constexpr Duration first_wait = 5ms;
constexpr std::size_t longest_cause = 4096;

struct Errors {
  int in_a_row = 0;
};

}  // namespace

bool is_input_error(const Error& error) {
  if (error.kind() == ErrorKind::general) return true;
  // Without a reason it is not the API server that answered, but a gateway.
  if (error.status().reason.empty()) return false;
  const int code = error.status().code;
  // A quota or a terminating namespace also gives 403. Only the text tells RBAC's apart.
  if (code == 403) return !std::string_view(error.what()).contains(" in API group ");
  return code == 400 || code == 404 || code == 413 || code == 422;
}

Attempt::Attempt(Context& ctx, int limit) : ctx_(ctx), decides_(ctx.state<Errors>().in_a_row + 1 >= limit) {}

Task<std::optional<Object>> Attempt::find(Kind kind, Name name) const {
  if (!is_dns_subdomain(name.name)) co_return std::nullopt;
  auto cached = ctx_.get(kind, name);
  if (cached && !decides_) co_return cached;
  co_return co_await ctx_.fetch(std::move(kind), std::move(name));
}

Task<std::optional<Object>> Attempt::get(Kind kind, Name name) const {
  if (!decides_) co_return ctx_.get(kind, name);
  co_return co_await find(std::move(kind), std::move(name));
}

Task<std::vector<Object>> Attempt::list(Kind kind, Filter filter) const {
  if (!decides_) co_return ctx_.list(kind, filter);
  co_return co_await ctx_.fetch_list(std::move(kind), std::move(filter));
}

void Attempt::succeeded() const { ctx_.state<Errors>().in_a_row = 0; }

std::optional<Duration> Attempt::failed(const Error& error) const {
  if (!is_input_error(error)) throw Error(error);
  ctx_.log(decides_ ? log::Level::warn : log::Level::debug, decides_ ? "giving up" : "will try again",
           {{"error", error.what()}});
  if (decides_) return std::nullopt;
  return first_wait * (1 << ctx_.state<Errors>().in_a_row++);
}

std::string_view cause_of(const Error& error) { return truncate_utf8(error.what(), longest_cause); }

std::string gave_up(const Kind& kind, const Error& last) {
  return fmt::format("{} failed after 3x retry, last error: {}", kind.name, cause_of(last));
}

}  // namespace troupe::kuscia
