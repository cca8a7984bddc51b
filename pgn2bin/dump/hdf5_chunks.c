#include "pgn2bin/dump/hdf5_chunks.h"

#include <stdlib.h>
#include <string.h>

void chunk_compressor_free(ChunkCompressor *compressor) {
    buffer_free(&compressor->chunks);
    buffer_free(&compressor->shuffled);
    free(compressor->deflater);
}

/* The part of each row that one chunk holds. */
typedef struct {
    const uint8_t *first;
    size_t stride, items, count;
} RowSlices;

static bool is_padding(const ChunkLayout *layout, RowSlices slices) {
    for (size_t row = 0; row < slices.count; row++) {
        const uint8_t *at = slices.first + row * slices.stride;
        if (*at != layout->padding ||
            memcmp(at, at + 1, slices.items * layout->item_bytes - 1) != 0)
            return false;
    }
    return true;
}

/* Every item's first byte, then every second, and so on. */
static ALWAYS_INLINE void shuffle(RowSlices slices, size_t item_bytes, size_t chunk_items,
                                  size_t plane, uint8_t *restrict out) {
    for (size_t row = 0; row < slices.count; row++, out += chunk_items) {
        const uint8_t *restrict from = slices.first + row * slices.stride;
        for (size_t i = 0; i < slices.items; i++)
            for (size_t byte = 0; byte < item_bytes; byte++)
                out[byte * plane + i] = from[i * item_bytes + byte];
    }
}

static Status add_chunk(ChunkCompressor *compressor, const ChunkLayout *layout, RowSlices slices,
                        size_t column, Error *err) {
    const size_t chunk_items = layout->chunk_columns * layout->items_a_column,
                 plane = layout->chunk_rows * chunk_items;
    const size_t size = plane * layout->item_bytes, start = compressor->chunks.size;
    buffer_truncate(&compressor->shuffled, 0);
    uint8_t *shuffled = buffer_extend(&compressor->shuffled, size);
    if (!shuffled || !buffer_extend(&compressor->chunks, sizeof(ChunkHead)))
        return error_no_memory(err);
    if (slices.count * slices.items < plane) memset(shuffled, layout->padding, size);
    if (layout->item_bytes == 1)
        memcpy(shuffled, slices.first, slices.count * slices.items); /* Never cut. */
    if (layout->item_bytes == 2) shuffle(slices, 2, chunk_items, plane, shuffled);
    if (layout->item_bytes == 4) shuffle(slices, 4, chunk_items, plane, shuffled);
    TRY(deflate_append(&compressor->deflater, WRAP_ZLIB, shuffled, size, &compressor->chunks, err));
    const ChunkHead head = {layout->array, (uint32_t)column,
                            (uint32_t)(compressor->chunks.size - start - sizeof head)};
    memcpy(compressor->chunks.data + start, &head, sizeof head);
    return OK;
}

Status chunks_compress(ChunkCompressor *compressor, const ChunkLayout *layout, const void *rows,
                       size_t count, Error *err) {
    const size_t column_bytes = layout->items_a_column * layout->item_bytes;
    for (size_t column = 0; column < layout->columns; column += layout->chunk_columns) {
        const RowSlices slices = {
            (const uint8_t *)rows + column * column_bytes, layout->columns * column_bytes,
            MIN(layout->chunk_columns, layout->columns - column) * layout->items_a_column, count};
        if (!is_padding(layout, slices)) TRY(add_chunk(compressor, layout, slices, column, err));
    }
    return OK;
}
