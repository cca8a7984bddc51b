#include "eval/scoring/game_file.h"

#include <inttypes.h>
#include <stdlib.h>

#include "chess/epd.h"
#include "chess/pgn.h"
#include "match/epd_file.h"

struct GameFile {
    Input *input;
    PgnReader *pgn; /* NULL for FENs. */
    GameRecord *position;
    Buffer visits;
    uint64_t number;
};

Status game_file_open(const char *path, GameFile **out, Error *err) {
    GameFile *file = *out = calloc(1, sizeof *file);
    if (!file || !(file->position = record_create())) return error_no_memory(err);
    TRY(input_open(path, &file->input, err));
    bool is_epd;
    TRY(epd_detect(file->input, &is_epd, err));
    return is_epd ? OK : pgn_reader_open(file->input, &file->pgn, err);
}

void game_file_close(GameFile *file) {
    if (!file) return;
    pgn_reader_close(file->pgn);
    input_close(file->input);
    free(file->position);
    buffer_free(&file->visits);
    free(file);
}

static Status read_position(GameFile *file, const GameRecord **game, Error *err) {
    char *line;
    TRY(epd_next_line(file->input, &line, err));
    if (!line) return OK;
    Epd epd;
    TRY(error_prefix(err, epd_parse(line, &epd, err), "%s:%" PRIu64, input_name(file->input),
                     input_line_number(file->input)));
    record_clear(file->position);
    packed_from_board(&file->position->start, &epd.board);
    *game = file->position;
    return OK;
}

static Status read_game(GameFile *file, const GameRecord **game, Skips *skips, Error *err) {
    Status status;
    for (; (status = pgn_read(file->pgn, game, err)) == ERR_FORMAT; file->number++)
        skips_add(skips, err);
    return status;
}

Status game_file_read(GameFile *file, StoredGame *game, bool *found, Skips *skips, Error *err) {
    const GameRecord *record = NULL;
    file->number++;
    TRY(file->pgn ? read_game(file, &record, skips, err) : read_position(file, &record, err));
    *found = record != NULL;
    if (!record && input_cut_short(file->input))
        return error_set(err, ERR_FORMAT, "%s: the file is cut short", input_name(file->input));
    if (!record) return OK;
    buffer_truncate(&file->visits, 0);
    stored_game_view(record, &file->visits, game);
    if (!game->id.number && !game->id.text[0]) game_id_set_number(&game->id, file->number);
    return buffer_status(&file->visits, err);
}
