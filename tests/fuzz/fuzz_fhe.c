/* The readers of keys, queries and replies. The smallest of those files is far longer than a
 * fuzzer's input, so an input is a list of edits to a good one: kind, flags, length (3 bytes), then
 * any number of: offset (3 bytes), value. With the first flag the length and checksum are made
 * right again, so the payload's reader runs. */
#include <stdlib.h>
#include <xxhash.h>

#include "base/bytes.h"
#include "engine/fhe/key_folder.h"
#include "engine/fhe/trial.h"
#include "tests/engine/fhe/support/random_net.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { RESEAL = 1, RESIZE = 2, KINDS = 5, EDIT_BYTES = 4, PREFIX_BYTES = 5 };

static FheDescription *description;
static FheTrial *trial;
static Buffer good[KINDS];

static void require(Status status) {
    if (status != OK) abort();
}

static void make_good_files(void) {
    static Net *net;
    CkksParameters parameters;
    require(ckks_parameters_parse("4096:38+1x28+40", &parameters, NULL));
    require(
        random_net_create("[encoder]\nplanes = colors\n[net]\nout = linear(planes, channels=2)\n"
                          "[head policy]\ntype = squares\ninput = out\n",
                          1, &net, NULL));
    require(fhe_describe_net(net, &parameters, &description, NULL));
    require(fhe_trial_create(description, net, 1, &trial, NULL));
    Board board;
    Sample start;
    board_start(&board);
    sample_from_board(&start, &board);
    require(fhe_trial_run(trial, &start, &(TrialResult){0}, NULL));
    SecretBytes secret;
    require(secret_file_write(&trial->client, (SecretBytes){0}, &secret, NULL));
    buffer_append(&good[FHE_SECRET_KEY - 1], secret.bytes, secret.size);
    secret_bytes_free(&secret);
    require(public_key_generate(&trial->client, &good[FHE_PUBLIC_KEY - 1], NULL));
    require(eval_key_generate(description, trial->client.secret, trial->client.key_id,
                              &good[FHE_EVAL_KEY - 1], NULL));
    buffer_append(&good[FHE_QUERY - 1], trial->query.data, trial->query.size);
    buffer_append(&good[FHE_REPLY - 1], trial->reply.data, trial->reply.size);
}

static Status read_file(FheKind kind, uint8_t *file, size_t size, Error *err) {
    if (kind == FHE_QUERY)
        return fhe_server_infer(trial->server, trial->key, file, size, &trial->reply, err);
    if (kind == FHE_REPLY)
        return fhe_client_decrypt(&trial->client, &trial->question, file, size, trial->encrypted,
                                  err);
    FheClient client = {.description = description};
    EvalKey *key = NULL;
    const Status status =
        kind == FHE_EVAL_KEY ? eval_key_parse(description, file, size, &key, err)
        : kind == FHE_PUBLIC_KEY
            ? public_key_parse(file, size, &client, err)
            : secret_file_parse((SecretBytes){file, size}, (SecretBytes){0}, &client, err);
    eval_key_free(key);
    fhe_client_free(&client);
    return status;
}

static size_t three_bytes(const uint8_t *at) { return load_u16(at) | (size_t)at[2] << 16; }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!trial) make_good_files();
    if (size < PREFIX_BYTES) return 0;
    const Buffer *original = &good[data[0] % KINDS];
    const size_t length =
        data[1] & RESIZE ? 1 + three_bytes(data + 2) % (original->size + 64) : original->size;
    uint8_t *file = calloc(length, 1);
    memcpy(file, original->data, MIN(length, original->size));
    for (size_t at = PREFIX_BYTES; at + EDIT_BYTES <= size; at += EDIT_BYTES)
        file[three_bytes(data + at) % length] = data[at + 3];
    if ((data[1] & RESEAL) && length >= ENVELOPE_BYTES) {
        store_u64(file + ENVELOPE_HEADER_BYTES - 8, length);
        store_u64(file + length - 8, XXH3_64bits(file, length - 8));
    }
    const bool untouched = length == original->size && memcmp(file, original->data, length) == 0;
    Error err = {0};
    const Status status = read_file(data[0] % KINDS + 1, file, length, &err);
    /* A good file is read, accidental damage never is, and a refusal says why. */
    if (untouched ? status != OK : status == OK && !(data[1] & RESEAL)) abort();
    if (status != OK && err.message[0] == '\0') abort();
    free(file);
    return 0;
}
