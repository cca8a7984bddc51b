/* eval_key.h: all that a server is given to compute for one client. None of it is secret. */
#pragma once
#include "ckks/secret.h"
#include "engine/fhe/envelope.h"

typedef struct {
    FheId id;
    CkksKey public_key; /* At level 0, to make a reply's mask fresh. */
    CkksKey relinearization;
    int rotation_count;
    RotationKey rotations[LAYOUT_MAX_KEYS];
} EvalKey;

/* Makes the keys one at a time, straight into their file. */
MUST_CHECK Status eval_key_generate(const FheDescription *description, const SecretKey *secret,
                                    FheId id, Buffer *file, Error *err);
MUST_CHECK Status eval_key_parse(const FheDescription *description, const void *file, size_t size,
                                 EvalKey **out, Error *err);
void eval_key_free(EvalKey *key); /* Accepts NULL. */

size_t eval_key_file_bytes(const FheDescription *description);
const RotationKey *eval_key_rotation(const EvalKey *key, int steps);
