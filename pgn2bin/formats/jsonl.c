/* Lichess's evaluations: a JSON object a line, with several searches of one position. */
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "chess/fen.h"
#include "chess/san_parse.h"
#include "pgn2bin/formats/rows.h"
#include "pgn2bin/formats/sniff.h"

static bool recognises(TextSpan start) {
    const TextSpan line = sniff_first_line(start);
    return line.length > 0 && line.text[0] == '{' && span_contains(line, "\"fen\"") &&
           span_contains(line, "\"pvs\"");
}

/* They are listed by their number of lines. Lichess's cloud API gives one search, unlisted. */
static const json_t *deepest_search(const json_t *position) {
    const json_t *searches = json_object_get(position, "evals"),
                 *deepest = searches ? NULL : position, *search;
    size_t i;
    json_array_foreach(searches, i,
                       search) if (!deepest ||
                                   json_number_value(json_object_get(search, "depth")) >
                                       json_number_value(json_object_get(deepest, "depth")))
        deepest = search;
    return deepest;
}

static Status read_position(const json_t *position, GameRecord *game, Error *err) {
    const char *fen = json_string_value(json_object_get(position, "fen"));
    const json_t *best = json_array_get(json_object_get(deepest_search(position), "pvs"), 0);
    const json_t *cp = json_object_get(best, "cp"), *mate = json_object_get(best, "mate");
    if (!fen || (!json_is_integer(cp) && !json_is_integer(mate)))
        return error_set(err, ERR_FORMAT,
                         "wanted a \"fen\", and a line in \"pvs\" with a \"cp\" or a \"mate\"");
    Board board;
    TRY(fen_parse(fen, &board, err));
    packed_from_board(&game->start, &board);
    game->start.chess960 = board_needs_chess960(&board);
    record_add_streams(game, STREAM_EVALS | STREAM_BEST);
    const json_int_t moves =
        CLAMP(json_integer_value(mate), -EVAL_MAX_MATE_MOVES, EVAL_MAX_MATE_MOVES);
    const Color winner = moves > 0 ? WHITE : moves < 0 ? BLACK : color_other(board_side(&board));
    game->evals[0] = json_is_integer(mate) ? eval_from_mate(winner, (unsigned long)llabs(moves))
                                           : eval_from_cp(json_integer_value(cp));
    const json_t *line = json_object_get(best, "line");
    const char *text = json_string_value(line ? line : json_object_get(best, "moves"));
    if (!text || !*text) return OK;
    return error_prefix(err, san_parse(&board, text, strcspn(text, " "), &game->best[0], err),
                        "line");
}

static Status read_line(InputBatch *batch, const TextRow *row, GameRecord *game, Error *err) {
    (void)batch;
    json_error_t fault;
    json_t *position = json_loads(row->cells, 0, &fault);
    if (!position) return error_set(err, ERR_FORMAT, "not JSON from column %d", fault.column);
    const Status status = read_position(position, game, err);
    json_decref(position);
    return status;
}

static Status parse(InputBatch *batch, ParseThread *worker, Error *err) {
    (void)err;
    return rows_parse_lines(batch, worker, read_line);
}

const InputFormat format_jsonl = {
    .recognises = recognises, .take = rows_take_lines, .parse = parse};
