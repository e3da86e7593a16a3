#pragma once

namespace lanewise {

/// Such as "0.1.0".
const char* version();

/// Such as "lanewise 0.1.0": how output names its producer.
const char* producer();

}  // namespace lanewise
