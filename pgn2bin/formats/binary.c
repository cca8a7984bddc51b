#include "pgn2bin/formats/binary.h"

#include <inttypes.h>

#include "base/bytes.h"

enum { READ_BYTES = 1 << 18 };

Status binary_take(OpenInput *in, InputBatch *batch, WholeBytes *whole_bytes, Error *err) {
    Buffer *data = &batch->data;
    size_t whole = 0;
    buffer_append(data, in->carry.data, in->carry.size);
    for (bool at_end = false; whole == 0 && !at_end;) {
        const size_t size = data->size, wanted = MAX(READ_BYTES, size / 4);
        size_t got = 0;
        char *room = buffer_extend(data, wanted);
        if (!room) return error_no_memory(err);
        TRY(input_read_bytes(in->input, room, wanted, &got, err));
        buffer_truncate(data, size + got);
        at_end = got < wanted;
        whole = at_end ? data->size : whole_bytes(batch_bytes(batch), data->size);
    }
    buffer_truncate(&in->carry, 0);
    buffer_append(&in->carry, data->data + whole, data->size - whole);
    buffer_truncate(data, whole);
    batch->offset = in->offset;
    batch->ends_input = whole == 0;
    in->offset += whole;
    return OK;
}

Status binary_fail(const InputBatch *batch, const uint8_t *at, const char *cause, Error *err) {
    return error_set(err, ERR_FORMAT, "%s: byte %" PRIu64 ": %s", batch->input_name,
                     batch->offset + (uint64_t)(at - batch_bytes(batch)), cause);
}

void binary_skip(InputBatch *batch, Fate fate, const uint8_t *at, const char *cause) {
    Error named;
    if (batch_names(batch, fate)) binary_fail(batch, at, cause, &named);
    batch_skip(batch, fate, 0, named.message);
}

typedef uint64_t BitboardPair __attribute__((vector_size(16)));

bool nibbles_to_planes(Bitboard occupied, const uint8_t nibbles[16], Bitboard planes[4]) {
    static const BitboardPair masks[4] = {
        {0, 0}, {UINT64_MAX, 0}, {0, UINT64_MAX}, {UINT64_MAX, UINT64_MAX}};
    BitboardPair low = {0}, high = {0};
    if (bb_count(occupied) > 32) return false;
    for (; occupied; nibbles++) {
        const Bitboard rest = occupied & (occupied - 1), first = occupied ^ rest;
        occupied = rest & (rest - 1);
        const Bitboard second = rest ^ occupied;
        low |= (first & masks[*nibbles & 3]) | (second & masks[*nibbles >> 4 & 3]);
        high |= (first & masks[*nibbles >> 2 & 3]) | (second & masks[*nibbles >> 6]);
    }
    memcpy(planes, &low, sizeof low);
    memcpy(planes + 2, &high, sizeof high);
    return true;
}

void nibbles_from_codes(Bitboard occupied, const uint8_t codes[SQUARE_COUNT], uint8_t nibbles[16]) {
    memset(nibbles, 0, 16);
    for (int i = 0; occupied; i++)
        nibbles[i / 2] |= (uint8_t)(codes[bb_pop(&occupied)] << 4 * (i % 2));
}

Status position_settle(PackedBoard *position, Board *board, Error *err) {
    packed_to_board(position, board);
    TRY(board_validate(board, err));
    position->castling[WHITE] = (uint8_t)board->castling;
    position->castling[BLACK] = (uint8_t)(board->castling >> 56);
    position->en_passant = board->en_passant;
    position->chess960 = board->castling && board_needs_chess960(board);
    return OK;
}
