/* rejection.h: what a node means when it will not take a transaction. JSON-RPC has no codes for
 * this, so it goes by the words of geth, which most other nodes follow. */
#pragma once

typedef enum {
    REJECTION_UNCLEAR, /* The transaction may be in the pool, or get there later. */
    REJECTION_TOO_CHEAP,
    REJECTION_LASTING, /* The same bytes would get the same answer. */
} Rejection;

Rejection rejection_classify(const char *message);
