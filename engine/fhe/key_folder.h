/* key_folder.h: a client's keys on disk: secret.key, public.key, eval.key and net.json. */
#pragma once
#include "engine/fhe/secret_file.h"

typedef struct {
    const char *dir;
    const char *passphrase_file; /* Its first line is the passphrase. May be NULL. */
    bool ask_passphrase;         /* When writing. A locked key is always asked for on a terminal. */
    bool force;
} KeyFolder;

MUST_CHECK Status key_folder_generate(const KeyFolder *folder, const FheDescription *description,
                                      FheId *key_id, Error *err);
/* Without needs_secret, a folder that lacks secret.key gives a client with the public key.
 * Free both results even on failure. */
MUST_CHECK Status key_folder_open(const KeyFolder *folder, bool needs_secret,
                                  FheDescription **description, FheClient *client, Error *err);

MUST_CHECK Status public_key_generate(const FheClient *client, Buffer *file, Error *err);
/* Fills the client's public key and id; its description is already set. */
MUST_CHECK Status public_key_parse(const void *file, size_t size, FheClient *client, Error *err);
