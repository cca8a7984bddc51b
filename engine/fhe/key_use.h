/* key_use.h: what a secret key on disk has been used for. It is kept in the header of secret.key,
 * so that it goes wherever the key does, and is changed under a lock on the folder. */
#pragma once
#include "engine/fhe/client.h"

typedef enum {
    KEY_ASKS,     /* It is about to make a query, which has a tag. */
    KEY_DECRYPTS, /* It is about to decrypt a reply that has a tag, or that answers the query. */
    KEY_DECRYPTS_UNTAGGED, /* The same for a reply that claims to answer the public key. */
    KEY_REFUSED_A_REPLY,
} KeyUse;

/* Records the use in DIR/secret.key, or fails if the key must not be put to it. */
MUST_CHECK Status key_use_record(const char *dir, const FheClient *client, KeyUse use, Error *err);
