#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <troupe/k8s/objects/object.hpp>

union LZ4_stream_u;

namespace troupe {

/// An object as a cache keeps it: compressed if that pays, with its name readable either way.
class Packed {
 public:
  std::string_view ns() const { return whole_ ? whole_.ns() : std::string_view(bytes(), header().ns_size); }
  std::string_view name() const {
    return whole_ ? whole_.name() : std::string_view(bytes() + header().ns_size, header().name_size);
  }

 private:
  friend class Packer;
  /// The namespace, the name and the compressed text follow it.
  struct Header {
    std::uint16_t ns_size;
    std::uint16_t name_size;
    std::uint16_t text_size;
    std::uint16_t packed_size;
    std::uint16_t dictionary_size;
    bool partial;
  };
  struct Free {
    void operator()(Header* header) const { ::operator delete(header); }
  };

  const Header& header() const { return *block_; }
  const char* bytes() const { return reinterpret_cast<const char*>(block_.get() + 1); }

  Object whole_;
  std::unique_ptr<Header, Free> block_;
};

/// Objects of one kind are mostly alike, so each is compressed against a few samples of the others. Samples
/// are added, ever more rarely, while objects compress badly. A small cache takes none, and so pays nothing.
class Packer {
 public:
  Packer();
  ~Packer();

  Packed pack(const Object& object);
  Object unpack(const Packed& packed) const;

 private:
  void consider_as_sample(std::string_view text);

  /// Only ever appended to, so an object needs to remember only how long it was.
  std::string dictionary_;
  std::unique_ptr<LZ4_stream_u> primed_;
  unsigned misfits_ = 0;
  unsigned misfits_per_sample_;
};

}  // namespace troupe
