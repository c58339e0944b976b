#pragma once

#include <troupe/base/task.hpp>
#include <troupe/k8s/http/transport.hpp>

namespace troupe {

/// Answers each request with a coroutine, which is cancelled if the client leaves. An exception is a failure
/// of the transport, which a server answers with 500.
std::shared_ptr<Transport> answer_with(Executor& executor,
                                       std::function<Task<HttpResponse>(HttpRequest)> answer);

HttpResponse text_response(int status, const std::string& line);

}  // namespace troupe
