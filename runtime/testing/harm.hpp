// Which of the managers' deeds destroyed or leaked something that no user asked for.
#pragma once

#include <span>

#include <troupe/runtime/testing/operator_mistakes.hpp>

namespace troupe::testing {

using Deeds = std::vector<Deed>;

/// Of deeds under faults, those that are harm if `control` is what happens without faults.
Deeds harm_under_faults(Deeds deeds, const Witness& witness, const Witness& control);

/// Of the deeds during an epilogue, those that the mistake does not excuse.
Deeds harm_after(Epilogue epilogue, const Witness& witness, const Witness& control);

/// Leaves out each that is like one of `innocent`.
Deeds beyond(Deeds deeds, std::span<const Deed> innocent);

}  // namespace troupe::testing
