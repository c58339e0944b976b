#include "tests/support/temp_dir.hpp"

#include <cstdlib>
#include <fstream>
#include <system_error>

namespace troupe::test {

TempDir::TempDir() {
  std::string pattern = std::filesystem::temp_directory_path() / "troupe-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::system_error(errno, std::generic_category(), pattern);
  path_ = pattern;
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path TempDir::write(const std::filesystem::path& name, std::string_view content) const {
  auto target = path_ / name;
  const auto draft = path_ / ".draft";
  std::filesystem::create_directories(target.parent_path());
  std::ofstream(draft, std::ios::binary) << content;
  std::filesystem::rename(draft, target);
  return target;
}

}  // namespace troupe::test
