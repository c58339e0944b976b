#pragma once

#include <filesystem>
#include <string_view>

namespace troupe::test {

/// A new folder that is removed, with all in it, when this goes.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::filesystem::path& path() const { return path_; }
  /// Replaces the file in one step, making its folders first. Returns its full path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

}  // namespace troupe::test
