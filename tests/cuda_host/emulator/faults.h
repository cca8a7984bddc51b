/* faults.h: faults that a test can plant through the environment, to show that a check finds them.
 * A launch goes by the name in its Cost. */
#pragma once
#include <climits>
#include <cstdlib>
#include <string>

#include "emulator.h"

namespace emulator {

inline bool is_set_to(const char *variable, const std::string &value) {
    const char *text = std::getenv(variable);
    return text && *text && value == text;
}

inline bool is_barrier_dropped(const std::string &site) {
    return is_set_to("PLYKILN_STANDIN_DROP_BARRIER", site) ||
           is_set_to("PLYKILN_STANDIN_DROP_BARRIER", "all");
}

inline bool has_zeroed_result(const std::string &name) {
    return is_set_to("PLYKILN_STANDIN_ZERO_RESULT", name);
}

/* A matmul takes its right operand for zero beyond this many rows and columns. */
inline long matmul_limit() { return setting("PLYKILN_STANDIN_MATMUL_LIMIT", LONG_MAX); }

} // namespace emulator
