/* envelope.h: the header and checksum around every key, query and reply (docs/fhe-formats.md). */
#pragma once
#include "ckks/pack.h"
#include "engine/fhe/description.h"

typedef enum {
    FHE_SECRET_KEY = 1,
    FHE_PUBLIC_KEY,
    FHE_EVAL_KEY,
    FHE_QUERY,
    FHE_REPLY,
} FheKind;

enum {
    FHE_FORMAT_VERSION = 1,
    FHE_TAG_BYTES = 32,
    ENVELOPE_BYTES = 116,
    ENVELOPE_HEADER_BYTES = 108
};

typedef struct {
    FheKind kind;
    CkksParameters parameters;
    FheId net_id, key_id;
    uint8_t tag[FHE_TAG_BYTES]; /* A query's, which its reply repeats, or a secret key's uses. */
} Envelope;

Envelope envelope_for(const FheDescription *description, FheKind kind, FheId key_id);
/* Fills in the header and checksum of a file whose payload is already in place after the header. */
void envelope_seal(const Envelope *envelope, uint8_t *file, size_t size);
/* The same around what is appended to `out` between the two calls. */
void envelope_begin(Buffer *out);
MUST_CHECK Status envelope_end(const Envelope *envelope, Buffer *out, Error *err);

/* Checks the kind, version, length and checksum. Messages do not name the file. */
MUST_CHECK Status envelope_open(const void *file, size_t size, FheKind kind, Envelope *envelope,
                                ByteReader *payload, Error *err);
/* Checks that it belongs to this net and these parameters, and to the key if one is given. */
MUST_CHECK Status envelope_match(const Envelope *envelope, const FheDescription *description,
                                 const FheId *key_id, Error *err);
MUST_CHECK Status envelope_expect_end(const ByteReader *payload, Error *err);
