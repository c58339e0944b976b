#include <troupe/k8s/objects/metadata.hpp>

namespace troupe {
namespace {

template <template <class...> class List, class... Member>
bool same_fields(const Metadata& left, const Metadata& right, List<Member...> /*members*/) {
  return ((left.*Member::pointer == right.*Member::pointer) && ...);
}

}  // namespace

bool Metadata::operator==(const Metadata& other) const {
  return same_fields(*this, other, detail::MembersOf<Metadata>());
}

void Metadata::schema(Schema<Metadata>& s) {
  s.field(&Metadata::ns).rename("namespace");
  s.field(&Metadata::generation).omit_zero();
}

template const detail::Layout& detail::layout_of<Metadata>();

}  // namespace troupe
