#include <algorithm>

#include <troupe/base/redaction.hpp>
#include <troupe/base/text.hpp>

namespace troupe {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::size_t shortest_secret = 8;

void append_word(std::string& out, std::string_view word) {
  const auto scheme = word.find("://");
  const bool is_url = scheme < word.find('?');
  if (is_url) {
    out += word.substr(0, scheme + 3);
    word.remove_prefix(scheme + 3);
    const auto from_host = without_userinfo(word);
    if (from_host.size() < word.size()) out.append(masked_text).append("@");
    word = from_host;
  }
  const auto query = word.find('?');
  // Without a scheme it may be a request's target, or a question.
  if (query != npos && (is_url || (word.find('/') < query && word.find('=', query) != npos))) {
    out.append(word.substr(0, query + 1)).append(masked_text);
  } else {
    out += word;
  }
}

std::string replaced(std::string_view text, std::string_view secret) {
  std::string out;
  for (auto at = text.find(secret); at != npos; at = text.find(secret)) {
    out.append(text.substr(0, at)).append(masked_text);
    text.remove_prefix(at + secret.size());
  }
  return out.append(text);
}

}  // namespace

std::string_view without_userinfo(std::string_view after_scheme) {
  const auto authority = after_scheme.substr(0, after_scheme.find_first_of("/?#"));
  const auto host = authority.substr(authority.rfind('@') + 1);
  const auto colon = host.rfind(':');
  // A port that is no number is the start of a password in which a slash was not escaped.
  const bool cut_short = colon != npos && !host.starts_with('[') &&
                         (host.ends_with(':') || host.find_first_not_of("0123456789", colon + 1) != npos);
  return after_scheme.substr((cut_short ? after_scheme : authority).rfind('@') + 1);
}

std::string redact(std::string_view text) {
  constexpr std::string_view between_words = " \t\r\n\"<>";
  std::string out;
  for (std::string_view previous; !text.empty();) {
    const auto word = text.substr(0, text.find_first_of(between_words));
    if (previous.ends_with("Bearer") && word.size() >= shortest_secret) {
      out += masked_text;
    } else {
      append_word(out, word);
    }
    out += text.substr(word.size(), 1);
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    previous = word;
  }
  return out;
}

std::string mask_secrets(std::string text, const std::vector<std::string>& secrets) {
  for (const auto& secret : secrets) {
    if (secret.size() < shortest_secret) continue;
    for (const auto& spelling : {secret, url_escape(secret)}) {
      if (text.contains(spelling)) text = replaced(text, spelling);
    }
  }
  return text;
}

}  // namespace troupe
