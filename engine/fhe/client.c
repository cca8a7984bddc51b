#include "engine/fhe/client.h"

#include <math.h>
#include <sodium.h>
#include <string.h>

#include "engine/fhe/ranges.h"

enum { NONCE_BYTES = 16, MAC_BYTES = FHE_TAG_BYTES - NONCE_BYTES };

/* Honest noise is orders of magnitude below this, and what a wrong key gives is far above. */
static const double most_imaginary = 0.25;

Status fhe_client_generate(const FheDescription *description, FheClient *client, Error *err) {
    *client = (FheClient){.description = description};
    randombytes_buf(client->key_id.bytes, FHE_ID_BYTES);
    return secret_key_generate(description->context, &client->secret, err);
}

void fhe_client_free(FheClient *client) {
    secret_key_free(client->secret);
    ckks_key_free(&client->public_key);
    *client = (FheClient){0};
}

/* A hash of the boards under the secret key. It tells the client that a reply answers this very
 * question, and tells the server nothing, not even that a question has come before. */
static Status tag_question(const FheClient *client, const FheQuestion *question,
                           const uint8_t *nonce, uint8_t *mac, Error *err) {
    const CkksContext *context = client->description->context;
    uint8_t *key = sodium_malloc(context->degree), short_key[crypto_generichash_KEYBYTES];
    if (!key) return error_no_memory(err);
    secret_key_export(context, client->secret, key);
    crypto_generichash(short_key, sizeof short_key, key, context->degree, NULL, 0);
    sodium_free(key);
    crypto_generichash_state state;
    crypto_generichash_init(&state, short_key, sizeof short_key, MAC_BYTES);
    crypto_generichash_update(&state, nonce, NONCE_BYTES);
    Board board;
    sample_to_board(&question->position, &board);
    const Hash hash = zobrist_hash(&board);
    crypto_generichash_update(&state, (const uint8_t *)&hash, sizeof hash);
    crypto_generichash_final(&state, mac, MAC_BYTES);
    sodium_memzero(short_key, sizeof short_key);
    sodium_memzero(&state, sizeof state);
    return OK;
}

static Status encrypt_pieces(const FheClient *client, const double *grid, double *slots,
                             Ciphertext *piece, Buffer *query, Error *err) {
    const FheDescription *description = client->description;
    const CkksContext *context = description->context;
    for (int i = 0; i < fhe_input_pieces(description); i++) {
        uint8_t seed[CKKS_SEED_BYTES];
        layout_pack(context, grid, description->plan.stages[0].channels, i, slots);
        TRY(client->secret ? ckks_encrypt_secret(context, client->secret, slots, seed, piece, err)
                           : ckks_encrypt_public(context, &client->public_key, slots, piece, err));
        ckks_pack_ciphertext(context, piece, client->secret ? seed : NULL, query);
    }
    return OK;
}

Status fhe_client_encrypt(const FheClient *client, const FheQuestion *question, Buffer *query,
                          Error *err) {
    const FheDescription *description = client->description;
    Envelope envelope = envelope_for(description, FHE_QUERY, client->key_id);
    if (client->secret) {
        randombytes_buf(envelope.tag, NONCE_BYTES);
        TRY(tag_question(client, question, envelope.tag, envelope.tag + NONCE_BYTES, err));
    }
    const size_t grid_count = (size_t)CELLS * description->plan.stages[0].channels;
    double *grid = sodium_allocarray(grid_count + description->context->slots, sizeof *grid);
    if (!grid) return error_no_memory(err);
    memset(grid, 0, grid_count * sizeof *grid);
    Ciphertext piece;
    envelope_begin(query);
    Status status =
        ciphertext_create(description->context, fhe_input_level(description), &piece, err);
    if (status == OK) status = question_encode(description, question, grid, err);
    if (status == OK) status = encrypt_pieces(client, grid, grid + grid_count, &piece, query, err);
    ciphertext_free(&piece);
    sodium_free(grid);
    return status == OK ? envelope_end(&envelope, query, err) : status;
}

static Status check_tag(const FheClient *client, const FheQuestion *question, const uint8_t *tag,
                        Error *err) {
    if (sodium_is_zero(tag, FHE_TAG_BYTES)) return OK; /* Asked with the public key. */
    uint8_t mac[MAC_BYTES];
    TRY(tag_question(client, question, tag, mac, err));
    if (sodium_memcmp(mac, tag + NONCE_BYTES, MAC_BYTES) == 0) return OK;
    return error_set(err, ERR_FORMAT, "it answers a query about another position");
}

/* An overflow wraps a real polynomial's coefficients in mirrored pairs, so it leaves the imaginary
 * parts small. It shows in real parts far above those that the net was checked for. */
static Status check_slots(const FheDescription *description, const Complex *slots, Error *err) {
    const size_t count = description->context->slots;
    int unreal = 0;
    double mean = 0;
    for (size_t i = 0; i < count; i++) {
        unreal |= fabs(slots[i].im) > most_imaginary;
        mean += fabs(slots[i].re) / (double)count;
    }
    if (unreal)
        return error_set(err, ERR_FORMAT,
                         "it decrypts to noise: the key is wrong, or the computation overflowed");
    const double limit = fhe_stage_limit(description, fhe_plan_output(&description->plan));
    if (mean * FHE_RANGE_MARGIN > 2 * limit)
        return error_set(err, ERR_NUMERIC, "the net's values overflowed on this position");
    return OK;
}

static Status read_grid(const FheDescription *description, const Complex *slots, float *grid,
                        Error *err) {
    TRY(check_slots(description, slots, err));
    const int channels = fhe_plan_output(&description->plan)->channels;
    for (int cell = 0; cell < CELLS; cell++)
        for (int c = 0; c < channels; c++)
            grid[cell * channels + c] = (float)slots[c * CELLS + cell].re;
    return OK;
}

static Status decrypt_payload(const FheClient *client, const FheQuestion *question,
                              ByteReader *payload, Ciphertext *result, Prediction *predictions,
                              Error *err) {
    const CkksContext *context = client->description->context;
    TRY(ckks_unpack_ciphertext(context, payload, result, err));
    TRY(envelope_expect_end(payload, err));
    Complex *slots = sodium_allocarray(context->slots, sizeof(Complex) + sizeof(float));
    if (!slots) return error_no_memory(err);
    float *grid = (float *)(slots + context->slots);
    Status status = ckks_decrypt(context, client->secret, result, slots, err);
    if (status == OK) status = read_grid(client->description, slots, grid, err);
    if (status == OK)
        status = question_decode(client->description, question, grid, predictions, err);
    sodium_free(slots);
    return status;
}

static Status open_reply(const FheClient *client, const FheQuestion *question, const void *reply,
                         size_t size, Envelope *envelope, ByteReader *payload, Error *err) {
    TRY(envelope_open(reply, size, FHE_REPLY, envelope, payload, err));
    TRY(envelope_match(envelope, client->description, &client->key_id, err));
    return check_tag(client, question, envelope->tag, err);
}

Status fhe_client_check_reply(const FheClient *client, const FheQuestion *question,
                              const Buffer *query, const Buffer *reply, bool *is_tied, Error *err) {
    Envelope asked, answered;
    ByteReader payload;
    TRY(open_reply(client, question, reply->data, reply->size, &answered, &payload, err));
    *is_tied = query || !sodium_is_zero(answered.tag, FHE_TAG_BYTES);
    if (!query) return OK;
    Status status = envelope_open(query->data, query->size, FHE_QUERY, &asked, &payload, err);
    if (status == OK) status = envelope_match(&asked, client->description, &client->key_id, err);
    TRY(error_prefix(err, status, "its query"));
    if (memcmp(asked.tag, answered.tag, FHE_TAG_BYTES) == 0) return OK;
    return error_set(err, ERR_FORMAT, "it does not have the position tag of the query");
}

Status fhe_client_decrypt(const FheClient *client, const FheQuestion *question, const void *reply,
                          size_t size, Prediction *predictions, Error *err) {
    Envelope envelope;
    ByteReader payload;
    TRY(open_reply(client, question, reply, size, &envelope, &payload, err));
    Ciphertext result;
    TRY(ciphertext_create(client->description->context, 0, &result, err));
    const Status status = decrypt_payload(client, question, &payload, &result, predictions, err);
    ciphertext_free(&result);
    return status;
}

Status fhe_client_answer(const FheClient *client, const FheQuestion *question, const Buffer *reply,
                         float temperature, Rng *rng, Answer *answer, Error *err) {
    Prediction *predictions = sodium_allocarray(question->board_count, sizeof *predictions);
    if (!predictions) return error_no_memory(err);
    const Status status =
        fhe_client_decrypt(client, question, reply->data, reply->size, predictions, err);
    if (status == OK)
        *answer = question_answer(client->description, question, predictions, temperature, rng);
    sodium_free(predictions);
    return status;
}
