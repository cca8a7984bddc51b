#include "chain/client/blocks.h"

#include <time.h>

#include "base/log.h"

/* A chain that makes its own blocks seldom goes longer without one. */
enum { IDLE_AFTER_S = 30 };
enum { LOOKS_FOR_BLOCK = 20, FIRST_STRIDE = 256, STRIDE_GROWTH = 8 };

static Status read_named(Session *s, const char *name, ChainBlock *out, Error *err) {
    json_t *json;
    ChainBlock block = {0};
    TRY(rpc_call(s->rpc, "eth_getBlockByNumber", json_pack("[s, b]", name, 0), &json, err));
    const bool parsed = rpc_field_u64(json, "number", &block.number) &&
                        rpc_field_u64(json, "timestamp", &block.time_s);
    if (!rpc_field_u64(json, "l1BlockNumber", &block.evm_number)) block.evm_number = block.number;
    s->makes_own_blocks |= parsed && json_array_size(json_object_get(json, "transactions")) != 1;
    json_decref(json);
    if (!parsed) return error_set(err, ERR_NODE, "the node gave no block %s", name);
    *out = block;
    return OK;
}

static int64_t tip_skew_s(const Session *s) { return (int64_t)s->tip.time_s - time(NULL); }

Status blocks_read_tip(Session *s, Error *err) {
    TRY(read_named(s, "latest", &s->tip, err));
    const int64_t least_s = tip_skew_s(s);
    s->clock_skew_s = MAX(s->clock_skew_s, least_s);
    return OK;
}

Status blocks_read(Session *s, uint64_t number, ChainBlock *out, Error *err) {
    return read_named(s, word_quantity(word_from_u64(number)).text, out, err);
}

/* Strides back from the tip before it bisects, since games are recent and nodes drop old blocks. */
Status blocks_locate(Session *s, uint64_t evm_number, uint64_t *number, Error *err) {
    *number = evm_number;
    if (s->tip.evm_number == s->tip.number) return OK;
    uint64_t low = 0, high = s->tip.number, stride = FIRST_STRIDE;
    while (low < high) {
        const uint64_t back = MIN(stride, DIV_UP(high - low, 2));
        ChainBlock block;
        TRY(blocks_read(s, high - back, &block, err));
        if (block.evm_number < evm_number)
            low = high - back + 1;
        else
            high -= back;
        if (stride <= high / STRIDE_GROWTH) stride *= STRIDE_GROWTH;
    }
    *number = low;
    return OK;
}

static uint64_t guess_now_s(const Session *s) {
    const uint64_t now_s = (uint64_t)time(NULL) + (uint64_t)s->clock_skew_s;
    return MAX(now_s, s->tip.time_s);
}

uint64_t blocks_time_left_s(const Session *s, uint64_t deadline_s) {
    const uint64_t now_s = guess_now_s(s);
    return deadline_s - MIN(now_s, deadline_s) + 1;
}

Status blocks_wake(Session *s, uint64_t deadline_s, uint64_t window_s, bool *woke, Error *err) {
    /* A command that stays can afford to see whether a block comes for nothing. */
    const uint64_t patience_s = s->is_unattended ? MIN(IDLE_AFTER_S, window_s / 4) : 0;
    const uint64_t now_s = guess_now_s(s), old_tip = s->tip.number;
    *woke = deadline_s != 0 && !blocks_are_past(s, deadline_s) && now_s > deadline_s &&
            now_s - s->tip.time_s > patience_s;
    if (!*woke) return OK;
    log_info("A deadline seems to have passed since the last block; making another");
    TRY(session_send_request(s, &(TransactionRequest){s->account.address, .data = &(Buffer){0}},
                             err));
    s->wakes++;
    for (int look = 0; s->tip.number <= old_tip; look++) {
        if (look == LOOKS_FOR_BLOCK)
            return error_set(err, ERR_NODE, "the node does not show the block that it made");
        if (look > 0) session_pause(s);
        TRY(blocks_read_tip(s, err));
    }
    /* The block is new, so it shows how wrong this machine's clock is. */
    s->clock_skew_s = tip_skew_s(s);
    return OK;
}
