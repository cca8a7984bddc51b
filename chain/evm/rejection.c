#include "chain/evm/rejection.h"

#include <string.h>

#include "base/macros.h"

Rejection rejection_classify(const char *message) {
    static const struct {
        const char *words;
        Rejection rejection;
    } known[] = {
        {"underpriced", REJECTION_TOO_CHEAP},
        {"less than block base fee", REJECTION_TOO_CHEAP},
        {"gas price below minimum", REJECTION_TOO_CHEAP},
        {"insufficient funds", REJECTION_LASTING},
        {"exceeds the configured cap", REJECTION_LASTING},
        {"exceeds block gas limit", REJECTION_LASTING},
        {"gas limit too high", REJECTION_LASTING},
        {"intrinsic gas too", REJECTION_LASTING},
        {"oversized data", REJECTION_LASTING},
        {"invalid sender", REJECTION_LASTING},
        {"invalid chain id", REJECTION_LASTING},
        {"not supported", REJECTION_LASTING},
        {"does not exist/is not available", REJECTION_LASTING},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcasestr(message, known[i].words)) return known[i].rejection;
    return REJECTION_UNCLEAR;
}
