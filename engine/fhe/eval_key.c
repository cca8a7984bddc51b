#include "engine/fhe/eval_key.h"

#include <assert.h>
#include <stdlib.h>

static Status pack_and_free(const CkksContext *context, Status made, CkksKey *key, Buffer *file) {
    if (made == OK) ckks_pack_key(context, key, file);
    ckks_key_free(key);
    return made;
}

Status eval_key_generate(const FheDescription *description, const SecretKey *secret, FheId id,
                         Buffer *file, Error *err) {
    const CkksContext *context = description->context;
    const KeyNeeds *needs = &description->needs;
    CkksKey key = {0};
    envelope_begin(file);
    TRY(pack_and_free(context, ckks_make_public_key(context, secret, 0, &key, err), &key, file));
    if (needs->relinearization_level >= 0) {
        const Status made =
            ckks_make_relinearization_key(context, secret, needs->relinearization_level, &key, err);
        TRY(pack_and_free(context, made, &key, file));
    }
    for (int i = 0; i < needs->rotation_count; i++) {
        RotationKey rotation;
        const Status made = ckks_make_rotation_key(context, secret, needs->rotations[i].steps,
                                                   needs->rotations[i].level, &rotation, err);
        if (made == OK) ckks_pack_key(context, &rotation.key, file);
        rotation_key_free(&rotation);
        TRY(made);
    }
    const Envelope envelope = envelope_for(description, FHE_EVAL_KEY, id);
    return envelope_end(&envelope, file, err);
}

static Status unpack_keys(const FheDescription *description, ByteReader *payload, EvalKey *key,
                          Error *err) {
    const CkksContext *context = description->context;
    const KeyNeeds *needs = &description->needs;
    TRY(ckks_unpack_key(context, payload, 0, 1, &key->public_key, err));
    int level = needs->relinearization_level;
    if (level >= 0)
        TRY(ckks_unpack_key(context, payload, level, level + 1, &key->relinearization, err));
    for (int i = 0; i < needs->rotation_count; i++) {
        RotationKey *rotation = &key->rotations[key->rotation_count++];
        level = needs->rotations[i].level;
        TRY(rotation_key_start(context, needs->rotations[i].steps, rotation, err));
        TRY(ckks_unpack_key(context, payload, level, level + 1, &rotation->key, err));
    }
    return envelope_expect_end(payload, err);
}

Status eval_key_parse(const FheDescription *description, const void *file, size_t size,
                      EvalKey **out, Error *err) {
    *out = NULL;
    Envelope envelope;
    ByteReader payload;
    TRY(envelope_open(file, size, FHE_EVAL_KEY, &envelope, &payload, err));
    TRY(envelope_match(&envelope, description, NULL, err));
    EvalKey *key = calloc(1, sizeof *key);
    if (!key) return error_no_memory(err);
    key->id = envelope.key_id;
    const Status status = unpack_keys(description, &payload, key, err);
    if (status == OK)
        *out = key;
    else
        eval_key_free(key);
    return status;
}

void eval_key_free(EvalKey *key) {
    if (!key) return;
    ckks_key_free(&key->public_key);
    ckks_key_free(&key->relinearization);
    for (int i = 0; i < key->rotation_count; i++) rotation_key_free(&key->rotations[i]);
    free(key);
}

size_t eval_key_file_bytes(const FheDescription *description) {
    const CkksContext *context = description->context;
    const KeyNeeds *needs = &description->needs;
    size_t bytes = ENVELOPE_BYTES + ckks_key_bytes(context, 0, 1);
    const int level = needs->relinearization_level;
    if (level >= 0) bytes += ckks_key_bytes(context, level, level + 1);
    for (int i = 0; i < needs->rotation_count; i++)
        bytes += ckks_key_bytes(context, needs->rotations[i].level, needs->rotations[i].level + 1);
    return bytes;
}

const RotationKey *eval_key_rotation(const EvalKey *key, int steps) {
    int i = 0;
    while (key->rotations[i].steps != steps && i < key->rotation_count - 1) i++;
    assert(key->rotations[i].steps == steps);
    return &key->rotations[i];
}
