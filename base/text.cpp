#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <iterator>
#include <memory>
#include <system_error>

#include <fmt/format.h>
#include <openssl/evp.h>
#include <unistd.h>

#include <troupe/base/error.hpp>
#include <troupe/base/text.hpp>

namespace troupe {
namespace {

// The <cctype> functions depend on the locale.
char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
bool alphanumeric(char c) { return (lower(c) >= 'a' && lower(c) <= 'z') || (c >= '0' && c <= '9'); }

unsigned char* as_bytes(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n\f\v";
  const auto first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  if (text.empty()) return parts;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string to_lower(std::string_view text) {
  std::string lowered(text);
  std::ranges::transform(lowered, lowered.begin(), lower);
  return lowered;
}

bool equal_ignoring_case(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, lower, lower);
}

std::string_view truncate_utf8(std::string_view text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  auto end = max_bytes;
  // A character has at most three continuation bytes.
  while (end > 0 && max_bytes - end < 3 && (static_cast<unsigned char>(text[end]) & 0xC0) == 0x80) --end;
  return text.substr(0, end);
}

std::string url_escape(std::string_view text) {
  std::string escaped;
  escaped.reserve(text.size());
  for (const char c : text) {
    if (alphanumeric(c) || c == '-' || c == '.' || c == '_' || c == '~') {
      escaped += c;
    } else {
      fmt::format_to(std::back_inserter(escaped), "%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return escaped;
}

std::string base64_encode(std::string_view bytes) {
  // OpenSSL also writes a final NUL, for which a string has room.
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(as_bytes(text), reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return text;
}

std::string base64_decode(std::string_view text) {
  std::string digits(text);
  std::erase_if(digits, [](char c) { return c == '\r' || c == '\n'; });
  if (digits.size() % 4 != 0) throw Error("not base64: the length is not a multiple of four");
  // OpenSSL skips blanks and takes padding anywhere, so the alphabet is checked here.
  const std::size_t padding = digits.ends_with("==") ? 2 : digits.ends_with('=') ? 1 : 0;
  const auto is_digit = [](char c) { return alphanumeric(c) || c == '+' || c == '/'; };
  std::string bytes(digits.size() / 4 * 3, '\0');
  if (!std::ranges::all_of(std::string_view(digits).substr(0, digits.size() - padding), is_digit) ||
      EVP_DecodeBlock(as_bytes(bytes), as_bytes(digits), static_cast<int>(digits.size())) < 0) {
    throw Error("not base64: a character is outside its alphabet");
  }
  bytes.resize(bytes.size() - padding);
  return bytes;
}

std::string read_file(const std::filesystem::path& path, std::size_t max_bytes) {
  const auto failure = [&](const std::string& cause) {
    return Error("cannot read " + path.string() + ": " + cause);
  };
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rbe"));
  if (!file) throw failure(std::generic_category().message(errno));
  // Pipes and the files of /proc have no size to ask for.
  std::string content;
  std::array<char, 16384> block{};
  while (const auto count = std::fread(block.data(), 1, block.size(), file.get())) {
    content.append(block.data(), count);
    if (content.size() > max_bytes) throw failure(fmt::format("it is larger than {} bytes", max_bytes));
  }
  if (std::ferror(file.get()) != 0) throw failure(std::generic_category().message(errno));
  return content;
}

StringMap process_environment() {
  StringMap variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text(*entry);
    const auto equals = text.find('=');
    if (equals != std::string_view::npos) variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

}  // namespace troupe
