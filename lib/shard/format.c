#include "shard/format.h"

#include <xxhash.h>

#include "base/bytes.h"

uint64_t shard_checksum(const void *bytes, size_t size) { return XXH3_64bits(bytes, size); }

void shard_store_header(uint8_t out[SHARD_HEADER_BYTES]) {
    store_u64(out, load_u64(SHARD_MAGIC));
    store_u64(out + 8, SHARD_VERSION);
}

Status shard_load_header(const uint8_t in[SHARD_HEADER_BYTES], uint32_t *version, Error *err) {
    *version = load_u32(in + 8);
    if (load_u64(in) != load_u64(SHARD_MAGIC))
        return error_set(
            err, ERR_FORMAT,
            "not a shard, or its header is damaged; plykiln-pgn2bin makes shards from games");
    if (*version > SHARD_VERSION)
        return error_set(err, ERR_UNSUPPORTED,
                         "shard format %u is newer than this program's %d; upgrade plykiln",
                         *version, SHARD_VERSION);
    if (*version == 0 || load_u32(in + 12) != 0)
        return error_set(err, ERR_FORMAT, "the header is damaged");
    return OK;
}

void shard_store_entry(uint8_t out[SHARD_ENTRY_BYTES], const IndexEntry *entry) {
    const DatasetCounts *counts = &entry->counts;
    const uint64_t fields[] = {
        entry->bytes,  entry->split,    counts->games,      counts->positions, counts->moves,
        counts->evals, counts->results, counts->best_moves, counts->visits,    0};
    store_u64(out, entry->checksum);
    for (size_t i = 0; i < COUNT_OF(fields); i++) store_u32(out + 8 + 4 * i, (uint32_t)fields[i]);
}

bool shard_load_entry(const uint8_t in[SHARD_ENTRY_BYTES], IndexEntry *entry) {
    uint32_t field[10];
    memcpy(field, in + 8, sizeof field);
    *entry = (IndexEntry){load_u64(in),
                          field[0],
                          field[1] ? SPLIT_VAL : SPLIT_TRAIN,
                          {field[2], field[3], field[4], field[5], field[6], field[7], field[8]}};
    return entry->bytes > 0 && entry->bytes <= BLOCK_MAX_BYTES && field[1] <= SPLIT_VAL &&
           entry->counts.positions <= BLOCK_MAX_POSITIONS;
}

void shard_store_footer(uint8_t out[SHARD_FOOTER_BYTES], uint64_t blocks, uint64_t checksum) {
    store_u64(out, blocks);
    store_u64(out + 8, checksum);
    store_u64(out + 16, load_u64(SHARD_END_MAGIC));
}

bool shard_load_footer(const uint8_t in[SHARD_FOOTER_BYTES], uint64_t *blocks, uint64_t *checksum) {
    *blocks = load_u64(in);
    *checksum = load_u64(in + 8);
    return load_u64(in + 16) == load_u64(SHARD_END_MAGIC);
}
