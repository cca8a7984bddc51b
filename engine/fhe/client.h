/* client.h: the side that owns the position and the keys. It never sees the net's weights. */
#pragma once
#include "ckks/secret.h"
#include "engine/fhe/envelope.h"
#include "engine/fhe/question.h"

typedef struct {
    const FheDescription *description;
    FheId key_id;
    SecretKey *secret;  /* NULL in a client that can only ask, with the public key. */
    CkksKey public_key; /* Only in such a client. */
} FheClient;

/* With a fresh secret key. The description must outlive the client. */
MUST_CHECK Status fhe_client_generate(const FheDescription *description, FheClient *client,
                                      Error *err);
void fhe_client_free(FheClient *client); /* Wipes the secret. Accepts one that is all zeros. */

MUST_CHECK Status fhe_client_encrypt(const FheClient *client, const FheQuestion *question,
                                     Buffer *query, Error *err);
/* The checks that need no decryption, and so tell nothing of the key. If `query` is given, the
 * reply must have its tag. *is_tied is false for a reply that might be about any position. */
MUST_CHECK Status fhe_client_check_reply(const FheClient *client, const FheQuestion *question,
                                         const Buffer *query, const Buffer *reply, bool *is_tied,
                                         Error *err);
/* Fills one prediction for each of the question's boards. They are exact, so keep them private.
 * Messages do not name the reply's file. For another party's reply, keep to fhe_budget. */
MUST_CHECK Status fhe_client_decrypt(const FheClient *client, const FheQuestion *question,
                                     const void *reply, size_t size, Prediction *predictions,
                                     Error *err);
/* The same, reduced to what may be shown. */
MUST_CHECK Status fhe_client_answer(const FheClient *client, const FheQuestion *question,
                                    const Buffer *reply, float temperature, Rng *rng,
                                    Answer *answer, Error *err);
