/* server.h: the side that owns the net. It never holds a secret key. */
#pragma once
#include "engine/fhe/eval_key.h"

typedef struct FheServer FheServer;

/* Checks the net's ranges and encodes its weights, which takes seconds and most of the memory. The
 * description, which is this net's, must outlive the server; the net need not. */
MUST_CHECK Status fhe_server_create(const FheDescription *description, const Net *net, int threads,
                                    FheServer **out, Error *err);
void fhe_server_free(FheServer *server); /* Accepts NULL. */

/* One call at a time. Messages do not name the query's file. */
MUST_CHECK Status fhe_server_infer(FheServer *server, const EvalKey *key, const void *query,
                                   size_t size, Buffer *reply, Error *err);

/* The largest valid files. */
size_t fhe_query_bytes(const FheDescription *description);
size_t fhe_reply_bytes(const FheDescription *description);
