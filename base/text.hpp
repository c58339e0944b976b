#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace troupe {

using StringMap = std::map<std::string, std::string, std::less<>>;

std::string_view trim(std::string_view text);
/// Keeps empty parts; empty text has none.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string to_lower(std::string_view text);
bool equal_ignoring_case(std::string_view left, std::string_view right);
/// At most `max_bytes`, cut between UTF-8 characters.
std::string_view truncate_utf8(std::string_view text, std::size_t max_bytes);
/// Percent-encodes all but letters, digits and `-._~`.
std::string url_escape(std::string_view text);

std::string base64_encode(std::string_view bytes);
/// Padded base64; line breaks are skipped. Throws Error.
std::string base64_decode(std::string_view text);

/// Throws Error with the path and the cause, also for a file over `max_bytes`.
std::string read_file(const std::filesystem::path& path, std::size_t max_bytes = std::size_t{16} << 20);

/// The environment variables of this process. Code that reads them takes this map, so that tests can give
/// one.
StringMap process_environment();

}  // namespace troupe
