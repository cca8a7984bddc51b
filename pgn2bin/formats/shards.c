/* A data set as an input, a block to a batch. */
#include "pgn2bin/formats/format.h"
#include "shard/block.h"

static Status take(OpenInput *in, InputBatch *batch, Error *err) {
    (void)err;
    batch->ends_input = in->offset == dataset_block_count(in->dataset);
    batch->offset = in->offset++;
    /* The room is for parse(), as any thread can read a block. */
    Block *block = buffer_extend(&batch->data, sizeof *block);
    if (block) block->dataset = in->dataset;
    return OK;
}

static Status parse(InputBatch *batch, ParseThread *worker, Error *err) {
    Block *block = (Block *)batch->data.data;
    block->filter = NULL;
    TRY(block_load(block, block->dataset, batch->offset, err));
    while (block_has_game(block)) {
        StoredGame game;
        TRY(block_next_game(block, &game, err));
        batch_keep_stored(batch, worker, &game, (Judgement){.split = (uint8_t)block->place->split});
    }
    return OK;
}

const InputFormat format_shards = {.is_binary = true, .take = take, .parse = parse};
