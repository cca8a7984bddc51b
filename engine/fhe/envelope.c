#include "engine/fhe/envelope.h"

#include <xxhash.h>

#include "base/bytes.h"

static const char magic[8] = "PLYKFHE\n";

enum {
    AT_VERSION = 8,
    AT_KIND = 12,
    AT_PARAMETERS = 16,
    AT_NET_ID = 36,
    AT_KEY_ID = 52,
    AT_TAG = 68,
    AT_SIZE = 100,
    CHECKSUM_BYTES = ENVELOPE_BYTES - ENVELOPE_HEADER_BYTES,
};
_Static_assert(sizeof(CkksParameters) == AT_NET_ID - AT_PARAMETERS, "five 32-bit fields");

static const char *kind_name(uint32_t kind) {
    static const char *const names[] = {"something else",    "a secret key", "a public key",
                                        "an evaluation key", "a query",      "a reply"};
    return names[kind < COUNT_OF(names) ? kind : 0];
}

Envelope envelope_for(const FheDescription *description, FheKind kind, FheId key_id) {
    return (Envelope){kind, description->context->parameters, description->net_id, key_id};
}

void envelope_seal(const Envelope *envelope, uint8_t *file, size_t size) {
    memcpy(file, magic, sizeof magic);
    store_u32(file + AT_VERSION, FHE_FORMAT_VERSION);
    store_u32(file + AT_KIND, envelope->kind);
    memcpy(file + AT_PARAMETERS, &envelope->parameters, sizeof envelope->parameters);
    memcpy(file + AT_NET_ID, envelope->net_id.bytes, FHE_ID_BYTES);
    memcpy(file + AT_KEY_ID, envelope->key_id.bytes, FHE_ID_BYTES);
    memcpy(file + AT_TAG, envelope->tag, FHE_TAG_BYTES);
    store_u64(file + AT_SIZE, size);
    store_u64(file + size - CHECKSUM_BYTES, XXH3_64bits(file, size - CHECKSUM_BYTES));
}

void envelope_begin(Buffer *out) {
    buffer_truncate(out, 0);
    buffer_extend(out, ENVELOPE_HEADER_BYTES);
}

Status envelope_end(const Envelope *envelope, Buffer *out, Error *err) {
    if (!buffer_extend(out, CHECKSUM_BYTES)) return error_no_memory(err);
    envelope_seal(envelope, (uint8_t *)out->data, out->size);
    return OK;
}

Status envelope_open(const void *file, size_t size, FheKind kind, Envelope *envelope,
                     ByteReader *payload, Error *err) {
    const uint8_t *bytes = file;
    if (size < sizeof magic || memcmp(bytes, magic, sizeof magic) != 0)
        return error_set(err, ERR_FORMAT, "not %s of plykiln's", kind_name(kind));
    if (size < ENVELOPE_BYTES) return error_set(err, ERR_FORMAT, "cut short inside its header");
    if (load_u32(bytes + AT_VERSION) != FHE_FORMAT_VERSION)
        return error_set(err, ERR_UNSUPPORTED, "has format version %u, and this program reads %d",
                         load_u32(bytes + AT_VERSION), FHE_FORMAT_VERSION);
    const uint64_t promised = load_u64(bytes + AT_SIZE);
    if (promised != size)
        return error_set(err, ERR_FORMAT, "%s: its header promises %llu bytes, and it has %zu",
                         promised > size ? "cut short" : "damaged", (unsigned long long)promised,
                         size);
    if (load_u64(bytes + size - CHECKSUM_BYTES) != XXH3_64bits(bytes, size - CHECKSUM_BYTES))
        return error_set(err, ERR_FORMAT, "damaged: its checksum does not match");
    if (load_u32(bytes + AT_KIND) != kind)
        return error_set(err, ERR_FORMAT, "is %s, not %s", kind_name(load_u32(bytes + AT_KIND)),
                         kind_name(kind));
    envelope->kind = kind;
    memcpy(&envelope->parameters, bytes + AT_PARAMETERS, sizeof envelope->parameters);
    memcpy(envelope->net_id.bytes, bytes + AT_NET_ID, FHE_ID_BYTES);
    memcpy(envelope->key_id.bytes, bytes + AT_KEY_ID, FHE_ID_BYTES);
    memcpy(envelope->tag, bytes + AT_TAG, FHE_TAG_BYTES);
    *payload = (ByteReader){bytes + ENVELOPE_HEADER_BYTES, size - ENVELOPE_BYTES};
    return ckks_parameters_check(&envelope->parameters, err);
}

Status envelope_match(const Envelope *envelope, const FheDescription *description,
                      const FheId *key_id, Error *err) {
    if (!fhe_id_equal(envelope->net_id, description->net_id))
        return error_set(
            err, ERR_FORMAT,
            "made for another net (%.8s, not %.8s); use that net, or make keys for this one",
            fhe_id_text(envelope->net_id).text, fhe_id_text(description->net_id).text);
    char theirs[CKKS_PARAMETERS_NAME_SIZE], ours[CKKS_PARAMETERS_NAME_SIZE];
    ckks_parameters_name(&envelope->parameters, theirs);
    ckks_parameters_name(&description->context->parameters, ours);
    if (strcmp(theirs, ours) != 0)
        return error_set(err, ERR_FORMAT, "made for the parameters %s, not %s", theirs, ours);
    if (key_id && !fhe_id_equal(envelope->key_id, *key_id))
        return error_set(err, ERR_FORMAT, "made with another key (%.8s, not %.8s)",
                         fhe_id_text(envelope->key_id).text, fhe_id_text(*key_id).text);
    return OK;
}

Status envelope_expect_end(const ByteReader *payload, Error *err) {
    if (payload->left == 0) return OK;
    return error_set(err, ERR_FORMAT, "%zu bytes too long", payload->left);
}
