#include <boost/url/parse.hpp>

#include <troupe/base/error.hpp>
#include <troupe/k8s/http/query.hpp>

namespace troupe {

StringMap parse_query(std::string_view target) {
  const auto url = boost::urls::parse_origin_form(target);
  if (!url) throw Error("the request's path or query is malformed");
  StringMap query;
  for (const auto& parameter : url->params()) query.emplace(parameter.key, parameter.value);
  return query;
}

}  // namespace troupe
