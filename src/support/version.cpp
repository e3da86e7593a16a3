#include "support/version.h"

namespace lanewise {

const char* version() { return LANEWISE_VERSION; }

const char* producer() { return "lanewise " LANEWISE_VERSION; }

}  // namespace lanewise
