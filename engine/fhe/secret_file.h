/* secret_file.h: the secret key as bytes, plain or wrapped under a passphrase. */
#pragma once
#include "engine/core/secret.h"
#include "engine/fhe/client.h"

size_t secret_file_limit(const FheDescription *description);
/* An empty passphrase leaves the key unwrapped. */
MUST_CHECK Status secret_file_write(const FheClient *client, SecretBytes passphrase,
                                    SecretBytes *file, Error *err);
bool secret_file_is_wrapped(SecretBytes file);
/* Fills the client's key and id; its description is already set. */
MUST_CHECK Status secret_file_parse(SecretBytes file, SecretBytes passphrase, FheClient *client,
                                    Error *err);
