#include <array>

#include <fmt/format.h>
#define ZLIB_CONST
#include <zlib.h>

#include <troupe/base/error.hpp>
#include <troupe/k8s/http/gzip.hpp>

namespace troupe {

Gunzip::Gunzip() : stream_(std::make_unique<z_stream>()) {
  constexpr int gzip_framing = 16;
  if (inflateInit2(stream_.get(), MAX_WBITS + gzip_framing) != Z_OK) throw Error("cannot set up zlib");
}

Gunzip::~Gunzip() { inflateEnd(stream_.get()); }

std::string Gunzip::inflate(std::string_view compressed, std::size_t max_bytes) {
  stream_->next_in = reinterpret_cast<const Bytef*>(compressed.data());
  stream_->avail_in = static_cast<uInt>(compressed.size());
  std::string inflated;
  thread_local std::array<char, std::size_t{32} << 10> buffer;
  bool output_pending = false;
  while (stream_->avail_in > 0 || output_pending) {
    stream_->next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream_->avail_out = buffer.size();
    const int result = ::inflate(stream_.get(), Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
      throw Error("the gzip data is damaged");
    const auto produced = buffer.size() - stream_->avail_out;
    if (inflated.size() + produced > max_bytes) {
      throw Error(fmt::format("the body inflates to over the limit of {} bytes", max_bytes));
    }
    inflated.append(buffer.data(), produced);
    inside_member_ = result != Z_STREAM_END;
    output_pending = inside_member_ && stream_->avail_out == 0;
    if (!inside_member_) inflateReset(stream_.get());
  }
  return inflated;
}

void Gunzip::finish() const {
  if (inside_member_) throw Error("the gzip data is cut short");
}

}  // namespace troupe
