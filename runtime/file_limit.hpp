#pragma once

#include <sys/resource.h>

namespace troupe {

/// Each watch holds a socket, so the usual soft limit of 1,024 open files ends at a few dozen clusters.
inline void raise_open_file_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace troupe
