#include "engine/serve/fhe_service.h"

#include <stdlib.h>

typedef struct {
    EvalKey *key;
    uint64_t last_use;
    int queries;
} KeySlot;

struct FheService {
    FheDescription *description;
    FheServer *server;
    KeySlot slots[FHE_KEYS_KEPT];
    uint64_t uses;
};

Status fhe_service_create(FheDescription *description, const Net *net, int threads,
                          FheService **out, Error *err) {
    if (!(*out = calloc(1, sizeof **out))) {
        fhe_description_free(description);
        return error_no_memory(err);
    }
    (*out)->description = description;
    const Status status = fhe_server_create(description, net, threads, &(*out)->server, err);
    if (status == OK) return OK;
    fhe_service_free(*out);
    *out = NULL;
    return status;
}

void fhe_service_free(FheService *service) {
    if (!service) return;
    for (int i = 0; i < FHE_KEYS_KEPT; i++) eval_key_free(service->slots[i].key);
    fhe_server_free(service->server);
    fhe_description_free(service->description);
    free(service);
}

const FheDescription *fhe_service_description(const FheService *service) {
    return service->description;
}

static KeySlot *find_slot(FheService *service, FheId id) {
    for (KeySlot *slot = service->slots; slot < service->slots + FHE_KEYS_KEPT; slot++)
        if (slot->key && fhe_id_equal(slot->key->id, id)) return slot;
    return NULL;
}

Status fhe_service_add_key(FheService *service, const void *file, size_t size, FheId *id,
                           Error *err) {
    EvalKey *key = NULL;
    TRY(eval_key_parse(service->description, file, size, &key, err));
    *id = key->id;
    /* A key is never replaced, or whoever saw its id could spoil its owner's answers. */
    if (!find_slot(service, *id)) {
        KeySlot *oldest = service->slots;
        for (KeySlot *slot = oldest; slot < service->slots + FHE_KEYS_KEPT; slot++)
            if (slot->last_use < oldest->last_use) oldest = slot;
        EvalKey *dropped = oldest->key;
        *oldest = (KeySlot){.key = key, .last_use = ++service->uses};
        key = dropped;
    }
    eval_key_free(key);
    return OK;
}

static Status answer_with(FheService *service, KeySlot *slot, const void *query, size_t size,
                          Buffer *reply, Error *err) {
    if (!slot) return error_set(err, ERR_FORMAT, "its evaluation key is not registered here");
    if (slot->queries == FHE_QUERIES_PER_KEY)
        return error_set(err, ERR_LIMIT, "its key has had its %d queries; make a new one",
                         FHE_QUERIES_PER_KEY);
    slot->queries++;
    slot->last_use = ++service->uses;
    return fhe_server_infer(service->server, slot->key, query, size, reply, err);
}

Status fhe_service_answer(FheService *service, const void *query, size_t size, Buffer *reply,
                          bool *needs_key, Error *err) {
    Envelope envelope;
    ByteReader payload;
    *needs_key = false;
    TRY(envelope_open(query, size, FHE_QUERY, &envelope, &payload, err));
    TRY(envelope_match(&envelope, service->description, NULL, err));
    KeySlot *slot = find_slot(service, envelope.key_id);
    const Status status = answer_with(service, slot, query, size, reply, err);
    *needs_key = !slot || status == ERR_LIMIT;
    return status;
}
