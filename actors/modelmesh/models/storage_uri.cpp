// The parts end up in a model's id, so they are cut and spelled as Go's net/url does it. A stricter parser
// would refuse URIs that serve models today, such as one with a space in its path.
#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include <troupe/actors/modelmesh/models/storage_uri.hpp>
#include <troupe/base/error.hpp>
#include <troupe/base/percent.hpp>
#include <troupe/base/utf8.hpp>

namespace troupe::modelmesh {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view host_marks = "!$&'()*+,;=:[]<>\"";
constexpr std::string_view user_marks = "$&+,;=";
constexpr std::string_view fragment_marks = "$&+,/:;=?@!()*";

struct Uri {
  std::string scheme;
  std::string opaque;  ///< What follows the scheme, if that is not a slash.
  std::string user;    ///< With its "@".
  std::string host;
  std::string path;
  std::string tail;  ///< The query and the fragment, with their marks.
};

bool is_plain(char letter, std::string_view marks) {
  return (static_cast<unsigned char>(letter) < 0x80 && std::isalnum(letter) != 0) ||
         std::string_view("-._~").contains(letter) || marks.contains(letter);
}

bool is_escaped(std::string_view text, std::string_view marks) {
  return std::ranges::all_of(text, [&](char letter) { return letter == '%' || is_plain(letter, marks); });
}

std::string escape(std::string_view text, std::string_view marks) {
  std::string out;
  for (const char letter : text) {
    out += is_plain(letter, marks) ? std::string(1, letter)
                                   : fmt::format("%{:02X}", static_cast<unsigned char>(letter));
  }
  return out;
}

std::string unescape(std::string_view text) {
  auto plain = percent_decoded(text);
  if (!plain) throw Error("it has a % that two hex digits do not follow");
  return std::move(*plain);
}

/// Takes the first `mark` off `text`, with all that follows.
std::string_view cut_from(std::string_view& text, char mark) {
  const auto at = std::min(text.find(mark), text.size());
  const auto rest = text.substr(at);
  text = text.substr(0, at);
  return rest;
}

std::string spell_user(std::string_view user) {
  if (!is_escaped(user, "!$&'()*+,;=:@"))
    throw Error("its user or password has a character that needs escaping");
  const auto password = cut_from(user, ':');
  auto spelled = escape(unescape(user), user_marks);
  if (!password.empty()) spelled += ":" + escape(unescape(password.substr(1)), user_marks);
  return spelled + "@";
}

std::string spell_fragment(std::string_view fragment) {
  if (fragment.size() < 2) return "";
  const auto plain = unescape(fragment.substr(1));
  const bool as_written = is_escaped(fragment.substr(1), "$&+,/:;=?@!()*'[]");
  return as_written ? std::string(fragment) : "#" + escape(plain, fragment_marks);
}

std::string read_host(std::string_view text) {
  auto host = unescape(text);
  const auto is_allowed = [](char letter) {
    return static_cast<unsigned char>(letter) >= 0x80 || is_plain(letter, host_marks);
  };
  const auto colon = host.rfind(':');
  const bool has_port = colon != npos && host.find(']', colon) == npos;
  if (!std::ranges::all_of(host, is_allowed) ||
      (has_port && host.find_first_not_of("0123456789", colon + 1) != npos))
    throw Error("its host or port is not valid");
  return host;
}

Uri parse(std::string_view text) {
  const auto fragment = cut_from(text, '#');
  if (std::ranges::any_of(text, [](unsigned char letter) { return letter < 0x20 || letter == 0x7F; }))
    throw Error("it has a control character");
  Uri uri{.tail = std::string(cut_from(text, '?')) + spell_fragment(fragment)};
  auto rest = cut_from(text, ':');
  if (rest.empty()) return uri;
  uri.scheme = to_lower(text);
  rest.remove_prefix(1);
  if (!rest.starts_with('/')) {
    uri.opaque = rest;
    return uri;
  }
  if (rest.starts_with("//")) {
    auto authority = rest.substr(2);
    rest = cut_from(authority, '/');
    const auto at = authority.rfind('@');
    if (at != npos) uri.user = spell_user(authority.substr(0, at));
    uri.host = read_host(authority.substr(at + 1));
  }
  if (!rest.empty()) uri.path = unescape(rest.substr(1));
  return uri;
}

/// A protobuf string must be.
void require_utf8(std::string_view text) {
  while (!text.empty()) {
    const auto size = first_character(text).size;
    if (size == 0) throw Error("its escapes are not UTF-8");
    text.remove_prefix(size);
  }
}

StorageLocation on_azure(const Uri& uri) {
  std::string_view container = uri.path;
  const auto rest = cut_from(container, '/');
  return {std::string(rest.substr(rest.empty() ? 0 : 1)),
          {{"type", "azure"},
           {"account_name", uri.host.substr(0, uri.host.find('.'))},
           {"container", std::string(container)}}};
}

}  // namespace

StorageLocation locate(std::string_view storage_uri) {
  const auto uri = parse(storage_uri);
  require_utf8(uri.path);
  require_utf8(uri.host);
  if (uri.scheme == "s3") return {uri.path, {{"type", "s3"}, {"bucket", uri.host}}};
  if (uri.scheme == "gs") return {uri.path, {{"type", "gcs"}, {"bucket", uri.host}}};
  if (uri.scheme == "pvc") return {uri.path, {{"type", "pvc"}, {"name", uri.host}}};
  if (uri.scheme != "http" && uri.scheme != "https")
    throw Error("its scheme is not s3, gs, pvc, http or https");
  if (uri.host.ends_with("blob.core.windows.net")) return on_azure(uri);
  const auto authority = uri.user + escape(uri.host, host_marks);
  const auto origin =
      fmt::format("{}:{}{}{}", uri.scheme, uri.opaque, authority.empty() ? "" : "//", authority);
  return {uri.path, {{"type", "http"}, {"url", origin + uri.tail}}};
}

}  // namespace troupe::modelmesh
