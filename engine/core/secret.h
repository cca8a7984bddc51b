/* secret.h: secrets in memory, passphrases, and secrets wrapped under a passphrase. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Bytes in locked memory that is wiped when they are freed. */
typedef struct {
    uint8_t *bytes;
    size_t size;
} SecretBytes;

MUST_CHECK Status secret_bytes_create(size_t size, SecretBytes *out, Error *err);
void secret_bytes_free(SecretBytes *secret); /* Accepts one that is all zeros. */

/* Both take the first line of `file` ("-" is standard input) unless that is NULL, and may leave the
 * passphrase empty. Free it even on failure. This one otherwise asks twice, if `ask`. */
MUST_CHECK Status passphrase_choose(const char *file, bool ask, SecretBytes *passphrase,
                                    Error *err);
/* This one otherwise asks once, if there is a terminal. */
MUST_CHECK Status passphrase_recall(const char *file, SecretBytes *passphrase, Error *err);

/* What goes before a wrapped secret: a salt, a nonce and a tag. */
enum { SECRET_WRAPPING_BYTES = 56 };

/* In place: the secret follows SECRET_WRAPPING_BYTES that this fills. */
MUST_CHECK Status secret_wrap(uint8_t *wrapping, size_t secret_bytes, SecretBytes passphrase,
                              Error *err);
/* Fills the whole of `plain`. */
MUST_CHECK Status secret_unwrap(const uint8_t *wrapping, SecretBytes passphrase, SecretBytes plain,
                                Error *err);
