#include <fmt/format.h>
#include <openssl/rand.h>

#include <troupe/base/error.hpp>
#include <troupe/base/random.hpp>

namespace troupe {

std::string secure_random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  if (RAND_bytes_ex(nullptr, reinterpret_cast<unsigned char*>(bytes.data()), count, 0) != 1)
    throw Error("the system gives no randomness");
  return bytes;
}

std::string secure_random_hex(std::size_t bytes) {
  std::string text;
  for (const auto byte : secure_random_bytes(bytes))
    text += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return text;
}

}  // namespace troupe
