#include <array>
#include <span>

#include <fmt/format.h>
#include <openssl/evp.h>

#include <troupe/base/digest.hpp>
#include <troupe/base/error.hpp>

namespace troupe {
namespace {

std::string hex_digest(const EVP_MD* algorithm, std::string_view bytes) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  if (EVP_Digest(bytes.data(), bytes.size(), digest.data(), &size, algorithm, nullptr) != 1) {
    throw Error(fmt::format("OpenSSL cannot compute {}", EVP_MD_get0_name(algorithm)));
  }
  return fmt::format("{:02x}", fmt::join(std::span(digest.data(), size), ""));
}

}  // namespace

std::string sha256_hex(std::string_view bytes) { return hex_digest(EVP_sha256(), bytes); }

std::string sha1_hex(std::string_view bytes) { return hex_digest(EVP_sha1(), bytes); }

}  // namespace troupe
