/* pack.h: keys and ciphertexts as bytes, each residue in as many bits as its prime has. The reader
 * already knows every level and count, so no size comes from the bytes. */
#pragma once
#include "base/buffer.h"
#include "ckks/ciphertext.h"
#include "ckks/keys.h"

typedef struct {
    const uint8_t *at;
    size_t left;
} ByteReader;

MUST_CHECK Status byte_reader_take(ByteReader *reader, void *to, size_t size, Error *err);

/* With a seed, half[1] is left out; pass NULL otherwise. */
void ckks_pack_ciphertext(const CkksContext *context, const Ciphertext *ciphertext,
                          const uint8_t *seed, Buffer *out);
/* Into a ciphertext whose level and scale are already set. */
MUST_CHECK Status ckks_unpack_ciphertext(const CkksContext *context, ByteReader *reader,
                                         Ciphertext *ciphertext, Error *err);
/* At most: a seeded one takes half. */
size_t ckks_ciphertext_bytes(const CkksContext *context, int level);

void ckks_pack_key(const CkksContext *context, const CkksKey *key, Buffer *out);
/* On failure, free *key all the same. */
MUST_CHECK Status ckks_unpack_key(const CkksContext *context, ByteReader *reader, int level,
                                  int rows, CkksKey *key, Error *err);
size_t ckks_key_bytes(const CkksContext *context, int level, int rows);
