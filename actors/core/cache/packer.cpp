#include <array>

#include <lz4.h>

#include <troupe/actors/core/cache/packer.hpp>
#include <troupe/base/error.hpp>

namespace troupe {
namespace {

// A larger object is shared with its readers, rather than unpacked for each.
constexpr std::size_t max_packed_object = std::size_t{16} << 10;
// As far back as LZ4 can refer, less the object itself.
constexpr std::size_t max_dictionary = std::size_t{48} << 10;
// Against the default of 1, this takes 40% less time and 3% more room.
constexpr int acceleration = 4;
constexpr unsigned misfits_before_first_sample = 32;

}  // namespace

Packer::Packer() : misfits_per_sample_(misfits_before_first_sample) {}
Packer::~Packer() = default;

void Packer::consider_as_sample(std::string_view text) {
  if (++misfits_ < misfits_per_sample_ || dictionary_.size() + text.size() > max_dictionary) return;
  misfits_ = 0;
  misfits_per_sample_ *= 2;
  dictionary_ += text;
  if (!primed_) primed_ = std::make_unique<LZ4_stream_t>();
  LZ4_initStream(primed_.get(), sizeof *primed_);
  LZ4_loadDict(primed_.get(), dictionary_.data(), static_cast<int>(dictionary_.size()));
}

Packed Packer::pack(const Object& object) {
  const auto text = object.view().text();
  Packed packed;
  packed.whole_ = object;
  if (text.size() > max_packed_object) return packed;

  std::array<char, max_packed_object> buffer;
  std::size_t size = 0;
  const auto dictionary_size = dictionary_.size();
  if (primed_) {
    LZ4_stream_t stream = *primed_;
    // Zero if it does not fit, which here means that it does not pay.
    size = static_cast<std::size_t>(
        LZ4_compress_fast_continue(&stream, text.data(), buffer.data(), static_cast<int>(text.size()),
                                   static_cast<int>(text.size() * 3 / 4), acceleration));
  }
  if (size == 0 || size > text.size() / 4) consider_as_sample(text);
  if (size == 0) return packed;

  const auto ns = object.ns();
  const auto name = object.name();
  const auto narrow = [](std::size_t value) { return static_cast<std::uint16_t>(value); };
  packed.block_.reset(new (::operator new(sizeof(Packed::Header) + ns.size() + name.size() + size))
                          Packed::Header{narrow(ns.size()), narrow(name.size()), narrow(text.size()),
                                         narrow(size), narrow(dictionary_size), object.partial()});
  auto* out = reinterpret_cast<char*>(packed.block_.get() + 1);
  for (const auto part : {ns, name, std::string_view(buffer.data(), size)})
    out += part.copy(out, part.size());
  packed.whole_ = {};
  return packed;
}

Object Packer::unpack(const Packed& packed) const {
  if (packed.whole_) return packed.whole_;
  const auto& header = packed.header();
  std::array<char, max_packed_object> text;
  const int size = LZ4_decompress_safe_usingDict(packed.bytes() + header.ns_size + header.name_size,
                                                 text.data(), header.packed_size, text.size(),
                                                 dictionary_.data(), header.dictionary_size);
  if (size != header.text_size) throw Error("a cached object is corrupt");
  return Object::from_compact({text.data(), header.text_size}, header.partial);
}

}  // namespace troupe
