#include "pgn2bin/formats/row.h"

#include <string.h>

#include "chess/san_parse.h"

static void read_speed(const TableRow *row, GameInfo *info) {
    if (info->speed == SPEED_UNKNOWN && row->field[FIELD_MINUTES].length > 0) {
        pgn_parse_time_control(row->field[FIELD_MINUTES], 60, info);
    }
    for (Speed speed = SPEED_ULTRABULLET; speed < SPEED_COUNT && info->speed == SPEED_UNKNOWN;
         speed++)
        if (span_is(row->field[FIELD_SPEED], speed_name(speed))) info->speed = speed;
}

void row_open(const TableRow *row, PgnTags *tags, GameInfo *info, PgnCursor *cursor) {
    const TextSpan moves = row->field[FIELD_MOVES];
    *cursor = pgn_cursor(moves.text, moves.length);
    if (!pgn_is_tag_start(moves.text) || !pgn_next_game(cursor, tags)) *tags = (PgnTags){0};
    for (int tag = 0; tag < TAG_COUNT; tag++)
        if (!tags->value[tag].text) tags->value[tag] = row->field[tag];
    *info = pgn_game_info(tags);
    read_speed(row, info);
}

/* Whole centipawns or a mate. Spreadsheets add ".0" or group thousands, in either convention, and
 * any other fraction means that the column is in pawns. */
static WhiteEval read_centipawns(TextSpan cell, Color side) {
    char plain[24];
    size_t size = 0;
    if (cell.length >= sizeof plain) return EVAL_NONE;
    for (const char *c = cell.text; *c; c++) {
        const size_t digits = strspn(c + 1, "0123456789");
        if (strncmp(c, "−", 3) == 0) {
            plain[size++] = '-';
            c += 2;
        } else if (*c != '.' && *c != ',') {
            plain[size++] = *c;
        } else if (digits != 3 && strspn(c + 1, "0") == strlen(c + 1)) {
            break;
        } else if (digits != 3 || strspn(cell.text, "+-−0") == (size_t)(c - cell.text) ||
                   (*c == '.' && c[4] != ',')) {
            return EVAL_NONE;
        }
    }
    return pgn_parse_eval((TextSpan){plain, size}, 1, side);
}

Status row_add_labels(const TableRow *row, GameRecord *game, Error *err) {
    const TextSpan eval = row->field[FIELD_EVAL], best = row->field[FIELD_BEST];
    if (eval.length > 0) {
        record_add_streams(game, STREAM_EVALS);
        if ((game->evals[0] = read_centipawns(eval, (Color)game->start.side)) == EVAL_NONE)
            return error_set(
                err, ERR_FORMAT,
                "the evaluation \"%.24s\" is neither whole centipawns nor a mate such as #+3",
                eval.text);
    }
    if (best.length > 0) {
        Board board;
        packed_to_board(&game->start, &board);
        record_add_streams(game, STREAM_BEST);
        TRY(error_prefix(err, san_parse(&board, best.text, best.length, &game->best[0], err),
                         "best move"));
    }
    if (row->is_puzzle) { /* The opponent moves first. */
        record_add_streams(game, STREAM_BEST);
        for (size_t i = 1; i < game->plies; i += 2) game->best[i] = game->moves[i];
    }
    return OK;
}
