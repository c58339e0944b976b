// All that a controller's tests need. docs/testing.md is the manual.
#pragma once

#include <troupe/runtime/testing/explore.hpp>
#include <troupe/runtime/testing/simulation.hpp>
#include <troupe/troupe.hpp>
