#include "ckks/pack.h"

#include "base/bytes.h"

enum { STORED_WHOLE = 0, STORED_SEEDED = 1 };

static Status cut_short(Error *err) { return error_set(err, ERR_FORMAT, "it is cut short"); }

Status byte_reader_take(ByteReader *reader, void *to, size_t size, Error *err) {
    if (size > reader->left) return cut_short(err);
    memcpy(to, reader->at, size);
    reader->at += size;
    reader->left -= size;
    return OK;
}

/* N is a multiple of 64, so a run is a whole number of words. */
static size_t run_bytes(const CkksPrime *prime) { return prime->degree / 8 * prime->modulus.bits; }

static void pack_run(const CkksPrime *prime, const uint64_t *run, Buffer *out) {
    uint8_t *to = buffer_extend(out, run_bytes(prime));
    Wide pending = 0;
    int pending_bits = 0;
    for (size_t i = 0; to && i < prime->degree; i++) {
        pending |= (Wide)run[i] << pending_bits;
        pending_bits += prime->modulus.bits;
        if (pending_bits < 64) continue;
        store_u64(to, (uint64_t)pending);
        to += 8, pending >>= 64, pending_bits -= 64;
    }
}

static Status unpack_run(const CkksPrime *prime, ByteReader *reader, uint64_t *run, Error *err) {
    if (reader->left < run_bytes(prime)) return cut_short(err);
    const int bits = prime->modulus.bits;
    const uint8_t *from = reader->at;
    Wide pending = 0;
    int pending_bits = 0;
    for (size_t i = 0; i < prime->degree; i++) {
        if (pending_bits < bits) {
            pending |= (Wide)load_u64(from) << pending_bits;
            from += 8, pending_bits += 64;
        }
        run[i] = (uint64_t)pending & (((uint64_t)1 << bits) - 1);
        pending >>= bits, pending_bits -= bits;
        if (run[i] >= prime->modulus.p)
            return error_set(err, ERR_FORMAT, "a residue is not below its prime");
    }
    reader->at = from;
    reader->left -= run_bytes(prime);
    return OK;
}

static size_t polynomial_bytes(const CkksContext *context, int level) {
    size_t bytes = 0;
    for (int run = 0; run <= level; run++) bytes += run_bytes(&context->primes[run]);
    return bytes;
}

void ckks_pack_ciphertext(const CkksContext *context, const Ciphertext *ciphertext,
                          const uint8_t *seed, Buffer *out) {
    buffer_putc(out, seed ? STORED_SEEDED : STORED_WHOLE);
    if (seed) buffer_append(out, seed, CKKS_SEED_BYTES);
    for (int h = 0; h < (seed ? 1 : 2); h++)
        for (int run = 0; run <= ciphertext->level; run++)
            pack_run(&context->primes[run], ciphertext->half[h] + run * context->degree, out);
}

Status ckks_unpack_ciphertext(const CkksContext *context, ByteReader *reader,
                              Ciphertext *ciphertext, Error *err) {
    uint8_t form = 0, seed[CKKS_SEED_BYTES];
    TRY(byte_reader_take(reader, &form, 1, err));
    if (form > STORED_SEEDED) return error_set(err, ERR_FORMAT, "unknown ciphertext form %d", form);
    if (form == STORED_SEEDED) TRY(byte_reader_take(reader, seed, sizeof seed, err));
    for (int h = 0; h < 2; h++) {
        for (int run = 0; run <= ciphertext->level; run++) {
            uint64_t *residues = ciphertext->half[h] + run * context->degree;
            if (h == 1 && form == STORED_SEEDED)
                ckks_expand_mask(context, seed, 0, run, residues);
            else
                TRY(unpack_run(&context->primes[run], reader, residues, err));
        }
    }
    return OK;
}

size_t ckks_ciphertext_bytes(const CkksContext *context, int level) {
    return 1 + 2 * polynomial_bytes(context, level);
}

void ckks_pack_key(const CkksContext *context, const CkksKey *key, Buffer *out) {
    const int runs = key->level + 2;
    buffer_append(out, key->seed, CKKS_SEED_BYTES);
    for (int i = 0; i < key->rows * runs; i++)
        pack_run(ckks_prime(context, key->level, i % runs),
                 key->bodies + i * ckks_padded_run(context), out);
}

Status ckks_unpack_key(const CkksContext *context, ByteReader *reader, int level, int rows,
                       CkksKey *key, Error *err) {
    uint8_t seed[CKKS_SEED_BYTES];
    if (reader->left < ckks_key_bytes(context, level, rows)) return cut_short(err);
    TRY(byte_reader_take(reader, seed, sizeof seed, err));
    TRY(ckks_key_create(context, level, rows, seed, key, err));
    for (int i = 0; i < rows * (level + 2); i++)
        TRY(unpack_run(ckks_prime(context, level, i % (level + 2)), reader,
                       key->bodies + i * ckks_padded_run(context), err));
    return OK;
}

size_t ckks_key_bytes(const CkksContext *context, int level, int rows) {
    const size_t special = run_bytes(&context->primes[context->top_level + 1]);
    return CKKS_SEED_BYTES + (size_t)rows * (polynomial_bytes(context, level) + special);
}
