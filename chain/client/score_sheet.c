#include "chain/client/score_sheet.h"

#include <inttypes.h>

#include "chain/client/blocks.h"
#include "chain/evm/keccak.h"
#include "chess/fen.h"
#include "chess/move_text.h"

/* A node may index its events a little after it shows the state. */
enum { READINGS = 8 };
/* A failure that had another cause must not narrow the search for good. */
enum { SUCCESSES_BEFORE_WIDENING = 8 };

static Status take_event(ScoreSheet *sheet, const json_t *event, Error *err) {
    uint8_t data[2 * WORD_BYTES];
    uint64_t block;
    if (json_is_true(json_object_get(event, "removed"))) return OK;
    if (!hex_parse_exact(rpc_field_text(event, "data"), data, sizeof data) ||
        !rpc_field_u64(event, "blockNumber", &block))
        return error_set(err, ERR_NODE, "eth_getLogs: an event is malformed");
    AbiReader r = {data, sizeof data};
    const uint64_t ply = abi_read_u64(&r, UINT32_MAX), number = abi_read_u64(&r, UINT16_MAX);
    const Move move = position_find_move(game_board(&sheet->game), number);
    /* A move that does not fit leaves the sheet short, which the caller sees. */
    if (r.failed || ply != sheet->game.plies || move == MOVE_NONE) return OK;
    sheet->block = block;
    return game_push(&sheet->game, move, err);
}

static Status read_blocks(ScoreSheet *sheet, Session *s, Contract contract,
                          const PublicRecord *record, uint64_t first, uint64_t last,
                          bool *is_too_wide, Error *err) {
    static const char signature[] = "MovePlayed(uint256,uint256,uint16)";
    json_t *events,
        *params = json_pack("[{s:s, s:o, s:o, s:[s, s]}]", "address",
                            address_text(s->deployment.at[contract]).text, "fromBlock",
                            rpc_json_u64(first), "toBlock", rpc_json_u64(last), "topics",
                            word_hex(keccak256(signature, sizeof signature - 1)).text,
                            word_hex(word_from_u64(record->id)).text);
    /* Providers have no common code or words for it, so any "no" to a range may mean that. */
    TRY(first < last ? rpc_ask(s->rpc, "eth_getLogs", params, &events, is_too_wide, err)
                     : rpc_call(s->rpc, "eth_getLogs", params, &events, err));
    Status status = OK;
    for (size_t i = 0; i < json_array_size(events) && status == OK; i++)
        if (sheet->game.plies < record->public_plies)
            status = take_event(sheet, json_array_get(events, i), err);
    json_decref(events);
    return status;
}

static Status read_on(ScoreSheet *sheet, Session *s, Contract contract, const PublicRecord *record,
                      Error *err) {
    if (s->log_span == 0) s->log_span = s->options.log_blocks;
    uint64_t first = sheet->block, successes = 0;
    while (first <= s->tip.number && sheet->game.plies < record->public_plies) {
        const uint64_t span = MIN(s->log_span, s->tip.number - first + 1);
        bool is_too_wide = false;
        const Status status =
            read_blocks(sheet, s, contract, record, first, first + span - 1, &is_too_wide, err);
        if (is_too_wide) {
            s->log_span = span / 2;
            successes = 0;
            continue;
        }
        TRY(status);
        first += span;
        if (++successes % SUCCESSES_BEFORE_WIDENING == 0)
            s->log_span = MIN(2 * s->log_span, s->options.log_blocks);
    }
    return OK;
}

Status score_sheet_update(ScoreSheet *sheet, Session *s, Contract contract,
                          const PublicRecord *record, Error *err) {
    for (int reading = 0; reading < READINGS; reading++) {
        if (reading > 0) {
            session_pause(s);
            TRY(blocks_read_tip(s, err));
        }
        /* Late events need only the last blocks again, and a reorganisation needs them all. */
        if (!sheet->game.boards || (reading > 0 && reading % 2 == 0))
            TRY(game_reset(&sheet->game, NULL, err));
        if (sheet->game.plies == 0 && record->public_plies > 0)
            TRY(blocks_locate(s, record->created_block, &sheet->block, err));
        TRY(read_on(sheet, s, contract, record, err));
        if (sheet->game.plies == record->public_plies &&
            word_equal(position_word(game_board(&sheet->game)), record->board))
            return OK;
    }
    return error_set(err, ERR_NODE,
                     "game %" PRIu64 ": the node's events give %zu of %u moves, and not the "
                     "contract's position; try a node that keeps old events",
                     record->id, sheet->game.plies, record->public_plies);
}

json_t *score_sheet_json(const ScoreSheet *sheet, const PublicRecord *record) {
    json_t *moves = json_array();
    for (size_t ply = 0; ply < sheet->game.plies; ply++) {
        char text[MOVE_TEXT_SIZE];
        move_to_uci(sheet->game.moves[ply], false, text);
        json_array_append_new(moves, json_string(text));
    }
    char fen[FEN_SIZE];
    fen_write(game_board(&sheet->game), fen);
    return json_pack("{s:I, s:o, s:s, s:s, s:s?}", "plies", (json_int_t)sheet->game.plies, "moves",
                     moves, "fen", fen, "result", position_result_text(record->result), "ending",
                     position_ending_name(record->ending));
}
