#include <inttypes.h>
#include <stdlib.h>

#include "chess/pgn.h"
#include "chess/pgn_chunk.h"
#include "chess/pgn_moves.h"
#include "chess/time_control.h"

struct PgnReader {
    Input *input;
    PgnChunker *chunker;
    PgnParser *parser;
    GameRecord *game;
    PgnChunk chunk;
    PgnCursor cursor;
    uint64_t first_line; /* Of the chunk. */
    bool at_end;
};

Status pgn_reader_open(Input *input, PgnReader **out, Error *err) {
    PgnReader *reader = calloc(1, sizeof *reader);
    *out = NULL;
    if (!reader || !(reader->parser = pgn_parser_create()) || !(reader->game = record_create()) ||
        pgn_chunker_open(input, PGN_CHUNK_BYTES, &reader->chunker, err) != OK) {
        pgn_reader_close(reader);
        return error_no_memory(err);
    }
    reader->input = input;
    reader->first_line = 1;
    *out = reader;
    return OK;
}

void pgn_reader_close(PgnReader *reader) {
    if (!reader) return;
    pgn_chunker_close(reader->chunker);
    free(reader->parser);
    free(reader->game);
    free(reader->chunk.text);
    free(reader);
}

static Status next_chunk(PgnReader *reader, Error *err) {
    uint64_t lines_dropped;
    reader->first_line += pgn_count_lines(reader->chunk.text, reader->chunk.size);
    reader->at_end = true;
    TRY(pgn_next_chunk(reader->chunker, &reader->chunk, &lines_dropped, err));
    reader->first_line += lines_dropped;
    reader->at_end = reader->chunk.size == 0;
    reader->cursor = pgn_cursor(reader->chunk.text, reader->chunk.size);
    return OK;
}

static Status refuse(const PgnReader *reader, const char *where, const char *cause, Error *err) {
    const char *text = reader->chunk.text;
    return error_set(err, ERR_FORMAT, "%s:%" PRIu64 ": %s", input_name(reader->input),
                     reader->first_line + pgn_count_lines(text, (size_t)(where - text)), cause);
}

Status pgn_read(PgnReader *reader, const GameRecord **game, Error *err) {
    PgnTags tags;
    *game = NULL;
    while (!reader->at_end && !(reader->chunk.text && pgn_next_game(&reader->cursor, &tags)))
        TRY(next_chunk(reader, err));
    if (reader->at_end) return OK;

    GameInfo info = pgn_game_info(&tags);
    time_control_settle(&tags, pgn_text_left(&reader->cursor), &info);
    PgnVerdict verdict;
    pgn_parse_game(reader->parser, &reader->cursor, &tags, &info, reader->game, &verdict);
    if (pgn_game_is_cut_short(&reader->chunk, &reader->cursor))
        return refuse(reader, reader->cursor.game, "the file is cut short in this game", err);
    if (verdict.fault != PGN_SOUND)
        return refuse(reader, verdict.where, verdict.cause.message, err);
    *game = reader->game;
    return OK;
}
