// Compiled once for all the tests that play scenarios.
#pragma once

#include <troupe/testing.hpp>

#include "cmake/precompiled.hpp"
#include "tests/support/scenario/scenario.hpp"
