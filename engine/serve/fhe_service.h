/* fhe_service.h: a server for many clients: their evaluation keys, and the limits on them. One call
 * at a time, since a query already uses every thread that the server was given. */
#pragma once
#include "engine/fhe/server.h"

enum {
    FHE_KEYS_KEPT = 4,          /* The one unused for longest makes way for a new one. */
    FHE_QUERIES_PER_KEY = 1000, /* More than any game needs. */
};

typedef struct FheService FheService;

/* Takes over the description, even on failure. The net need not outlive the service. */
MUST_CHECK Status fhe_service_create(FheDescription *description, const Net *net, int threads,
                                     FheService **out, Error *err);
void fhe_service_free(FheService *service); /* Accepts NULL. */
const FheDescription *fhe_service_description(const FheService *service);

MUST_CHECK Status fhe_service_add_key(FheService *service, const void *file, size_t size, FheId *id,
                                      Error *err);
/* On failure, *needs_key says whether registering a new key would mend it. */
MUST_CHECK Status fhe_service_answer(FheService *service, const void *query, size_t size,
                                     Buffer *reply, bool *needs_key, Error *err);
