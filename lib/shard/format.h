/* format.h: the frame of a shard file: header, index and footer. See docs/shard-format.md. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "shard/dataset.h"

#define SHARD_MAGIC "PLYKSHRD"
#define SHARD_END_MAGIC "PLYKSEND"
#define MANIFEST_NAME "manifest.json"
#define MANIFEST_FORMAT "plykiln-shards"

enum {
    SHARD_VERSION = 2,
    SHARD_MAGIC_BYTES = 8,
    SHARD_HEADER_BYTES = 16,
    SHARD_ENTRY_BYTES = 48,
    SHARD_FOOTER_BYTES = 24,
    BLOCK_TARGET_BYTES = 1 << 16, /* A block only goes past this to hold one long game. */
    BLOCK_MAX_BYTES = 1 << 20,
    BLOCK_MAX_POSITIONS = BLOCK_TARGET_BYTES / 2,
};

/* What the index says of a block. Blocks lie end to end, so their sizes give their offsets. */
typedef struct {
    uint64_t checksum;
    uint32_t bytes;
    Split split;
    DatasetCounts counts;
} IndexEntry;

void shard_store_header(uint8_t out[SHARD_HEADER_BYTES]);
void shard_store_entry(uint8_t out[SHARD_ENTRY_BYTES], const IndexEntry *entry);
/* The checksum is that of the whole index, and so stands for the whole file. */
void shard_store_footer(uint8_t out[SHARD_FOOTER_BYTES], uint64_t blocks, uint64_t checksum);

MUST_CHECK Status shard_load_header(const uint8_t in[SHARD_HEADER_BYTES], uint32_t *version,
                                    Error *err);
bool shard_load_entry(const uint8_t in[SHARD_ENTRY_BYTES],
                      IndexEntry *entry); /* False if absurd. */
bool shard_load_footer(const uint8_t in[SHARD_FOOTER_BYTES], uint64_t *blocks, uint64_t *checksum);
uint64_t shard_checksum(const void *bytes, size_t size);
