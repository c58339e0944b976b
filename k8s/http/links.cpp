#include <algorithm>

#include <boost/url/parse.hpp>
#include <boost/url/url.hpp>

#include <troupe/base/text.hpp>
#include <troupe/k8s/http/links.hpp>

namespace troupe {
namespace {

/// Splits at each separator that is in neither quotes nor angle brackets.
std::vector<std::string_view> split_outside_quotes(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  char closer = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (closer == '"' && text[at] == '\\') {
      ++at;
    } else if (closer != 0) {
      if (text[at] == closer) closer = 0;
    } else if (text[at] == '"' || text[at] == '<') {
      closer = text[at] == '<' ? '>' : '"';
    } else if (text[at] == separator) {
      parts.push_back(trim(text.substr(start, at - start)));
      start = at + 1;
    }
  }
  parts.push_back(trim(text.substr(start)));
  return parts;
}

bool names_relation(std::string_view parameter, std::string_view relation) {
  const auto equals = parameter.find('=');
  if (equals == std::string_view::npos || !equal_ignoring_case(trim(parameter.substr(0, equals)), "rel"))
    return false;
  std::string relations(parameter.substr(equals + 1));
  std::erase(relations, '"');
  return std::ranges::any_of(split(relations, ' '),
                             [&](std::string_view name) { return equal_ignoring_case(name, relation); });
}

}  // namespace

std::string origin_of(std::string_view url) {
  const auto parsed = boost::urls::parse_uri(url);
  if (!parsed || parsed->encoded_host().empty()) return "";
  const auto scheme = to_lower(parsed->scheme());
  if (scheme != "http" && scheme != "https") return "";
  std::string port(parsed->port());
  if (port.empty()) port = scheme == "http" ? "80" : "443";
  return scheme + "://" + to_lower(std::string(parsed->encoded_host())) + ":" + port;
}

std::string resolve_url(std::string_view base, std::string_view reference) {
  const auto from = boost::urls::parse_uri(base);
  const auto to = boost::urls::parse_uri_reference(reference);
  boost::urls::url resolved;
  if (reference.empty() || !from || !to || !boost::urls::resolve(*from, *to, resolved)) return "";
  return std::string(resolved.buffer());
}

std::string query_parameter(std::string_view url, std::string_view name) {
  const auto parsed = boost::urls::parse_uri_reference(url);
  if (!parsed) return "";
  for (const auto& parameter : parsed->params()) {
    if (parameter.key == name) return parameter.value;
  }
  return "";
}

std::string find_link(const HttpHeaders& headers, std::string_view relation) {
  for (const auto& [name, value] : headers) {
    if (!equal_ignoring_case(name, "Link")) continue;
    for (const auto link : split_outside_quotes(value, ',')) {
      const auto parts = split_outside_quotes(link, ';');
      const auto target = parts.front();
      if (!target.starts_with('<') || !target.ends_with('>')) continue;
      if (std::ranges::any_of(parts, [&](std::string_view part) { return names_relation(part, relation); }))
        return std::string(target.substr(1, target.size() - 2));
    }
  }
  return "";
}

}  // namespace troupe
