#include <algorithm>
#include <cstdint>

#include <fmt/core.h>

#include <troupe/base/text.hpp>
#include <troupe/k8s/objects/names.hpp>

namespace troupe {
namespace {

constexpr std::size_t max_label_size = 63;
constexpr std::size_t max_subdomain_size = 253;

bool is_lower_or_digit(char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'); }
bool is_alphanumeric(char c) { return is_lower_or_digit(c) || (c >= 'A' && c <= 'Z'); }
bool fits_label_value(char c) { return is_alphanumeric(c) || c == '-' || c == '_' || c == '.'; }

bool is_dns_word(std::string_view text) {
  return !text.empty() && text.front() != '-' && text.back() != '-' &&
         std::ranges::all_of(text, [](char c) { return is_lower_or_digit(c) || c == '-'; });
}

std::uint64_t fnv1a(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return hash;
}

}  // namespace

bool is_dns_subdomain(std::string_view text) {
  return !text.empty() && text.size() <= max_subdomain_size &&
         std::ranges::all_of(split(text, '.'), is_dns_word);
}

bool is_dns_label(std::string_view text) { return text.size() <= max_label_size && is_dns_word(text); }

bool is_qualified_name(std::string_view text) {
  if (const auto slash = text.find('/'); slash != std::string_view::npos) {
    if (!is_dns_subdomain(text.substr(0, slash))) return false;
    text.remove_prefix(slash + 1);
  }
  return !text.empty() && is_label_value(text);
}

bool is_label_value(std::string_view text) {
  return text.empty() || (text.size() <= max_label_size && is_alphanumeric(text.front()) &&
                          is_alphanumeric(text.back()) && std::ranges::all_of(text, fits_label_value));
}

std::string to_label_value(std::string_view name) {
  if (is_label_value(name)) return std::string(name);
  const auto hash = fmt::format("{:016x}", fnv1a(name));
  std::string start(std::ranges::find_if(name, is_alphanumeric), name.end());
  start.resize(std::min(start.size(), max_label_size - hash.size() - 1));
  std::ranges::replace_if(start, [](char c) { return !fits_label_value(c); }, '-');
  while (!start.empty() && !is_alphanumeric(start.back())) start.pop_back();
  return start.empty() ? hash : start + "-" + hash;
}

std::string plural_of(const std::string& noun) {
  if (noun.find_last_of("sxz") == noun.size() - 1 || noun.ends_with("ch") || noun.ends_with("sh"))
    return noun + "es";
  if (noun.size() > 1 && noun.back() == 'y' && !std::string_view("aeiou").contains(noun[noun.size() - 2])) {
    return noun.substr(0, noun.size() - 1) + "ies";
  }
  return noun + "s";
}

}  // namespace troupe
