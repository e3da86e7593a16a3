#pragma once

#include "object/debug/sections.h"

namespace lanewise::object {

/// .debug_frame, with an entry for every function.
DebugBytes make_call_frames(const Image& image);

}  // namespace lanewise::object
