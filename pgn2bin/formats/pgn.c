/* PGN files. */
#include <stdlib.h>

#include "chess/time_control.h"
#include "pgn2bin/formats/format.h"
#include "pgn2bin/formats/movetext.h"

/* How the game before this one ended. */
typedef enum { CLOSING_NO_GAME, CLOSING_RESULT, CLOSING_NO_RESULT } Closing;

typedef struct {
    PgnChunker *chunker;
    Closing closing;
} PgnFile;

static bool recognises(TextSpan start) {
    (void)start;
    return true;
}

static Status open_pgn(OpenInput *in, Error *err) {
    PgnFile *file = in->state = calloc(1, sizeof *file);
    return file ? pgn_chunker_open(in->input, PGN_CHUNK_BYTES, &file->chunker, err)
                : error_no_memory(err);
}

static void close_pgn(OpenInput *in) {
    PgnFile *file = in->state;
    if (file) pgn_chunker_close(file->chunker);
    free(file);
}

/* The batch's data is one byte: the Closing before its chunk. */
static Status take(OpenInput *in, InputBatch *batch, Error *err) {
    PgnFile *file = in->state;
    const PgnChunk *chunk = &batch->chunk;
    TRY(pgn_next_chunk(file->chunker, &batch->chunk, &batch->lines_before, err));
    batch->ends_input = chunk->size == 0;
    buffer_putc(&batch->data, (char)file->closing);
    file->closing = pgn_ends_with_result(chunk->text, chunk->text + chunk->size)
                        ? CLOSING_RESULT
                        : CLOSING_NO_RESULT;
    return OK;
}

typedef struct {
    InputBatch *batch;
    ParseThread *worker;
    PgnCursor cursor;
    const char *counted; /* The batch's lines are counted up to here. */
    Closing closing;
} PgnChunkReader;

static uint64_t line_at(PgnChunkReader *reader, const char *where) {
    InputBatch *batch = reader->batch;
    if (where > reader->counted) {
        batch->lines += pgn_count_lines(reader->counted, (size_t)(where - reader->counted));
        reader->counted = where;
    }
    return batch->lines + 1;
}

static void skip(PgnChunkReader *reader, Fate fate, const char *where, const char *cause) {
    batch_skip(reader->batch, fate, batch_names(reader->batch, fate) ? line_at(reader, where) : 0,
               cause);
}

/* A plain file that was cut has nothing to show for it but a last game with no closing result. It
 * is surely cut if it stops within a line, and other games had theirs. */
static bool is_cut_short(PgnChunkReader *reader, const GameRecord *game, PgnVerdict *verdict) {
    const PgnCursor *cursor = &reader->cursor;
    if (!reader->batch->chunk.is_last || cursor->at != cursor->end || cursor->has_result ||
        verdict->ends_on_board)
        return false;
    const bool ends_line = cursor->end[-1] == '\n',
               others_close = reader->closing == CLOSING_RESULT;
    if (others_close && !ends_line) return true;
    if (others_close ||
        (reader->closing == CLOSING_NO_GAME && !ends_line && game->info.outcome != OUTCOME_UNKNOWN))
        unread_add(&verdict->unread, UNREAD_ENDING, span_of(""), 1);
    return false;
}

/* Most of a month is often turned down by its ratings, so they come first. */
static Fate judge_tags(const Filter *filter, const PgnTags *tags, const PgnCursor *cursor,
                       GameInfo *info) {
    *info = pgn_basic_info(tags);
    if (!filter_ratings_fit(filter, info)) return FATE_ELO;
    pgn_add_players(tags, info);
    time_control_settle(tags, pgn_text_left(cursor), info);
    return filter_info(filter, info);
}

static void read_game(PgnChunkReader *reader, const PgnTags *tags) {
    InputBatch *batch = reader->batch;
    PgnCursor *cursor = &reader->cursor;
    GameRecord *game = reader->worker->game;
    PgnVerdict verdict;
    GameInfo info;
    Judgement judgement = {.fate =
                               (uint8_t)judge_tags(reader->worker->filter, tags, cursor, &info)};
    const bool is_parsed = judgement.fate == FATE_KEPT;
    if (is_parsed)
        judgement =
            movetext_read(reader->worker, cursor, tags, &info,
                          span_contains(tags->value[TAG_RECORD], "position"), game, &verdict);
    else
        pgn_skip_game(cursor);
    if (pgn_game_is_cut_short(&batch->chunk, cursor) ||
        (judgement.fate == FATE_KEPT && is_cut_short(reader, game, &verdict))) {
        skip(reader, FATE_CUT_SHORT, cursor->game, "the file is cut short in this game");
    } else if (judgement.fate != FATE_KEPT) {
        skip(reader, judgement.fate, is_parsed ? verdict.where : cursor->game,
             is_parsed ? verdict.cause.message : "");
    } else {
        if (verdict.unread.kinds >> UNREAD_ENDING & 1 && cursor->end[-1] != '\n')
            game->info.outcome = OUTCOME_UNKNOWN;
        if (verdict.unread.kinds)
            movetext_report_unread(batch, line_at(reader, cursor->game), &verdict.unread);
        batch_keep(batch, reader->worker, game, judgement);
    }
    reader->closing = cursor->has_result ? CLOSING_RESULT : CLOSING_NO_RESULT;
}

static Status parse(InputBatch *batch, ParseThread *worker, Error *err) {
    (void)err;
    const PgnChunk *chunk = &batch->chunk;
    PgnChunkReader reader = {batch, worker, pgn_cursor(chunk->text, chunk->size), chunk->text,
                             (Closing)batch->data.data[0]};
    for (PgnTags tags; pgn_next_game(&reader.cursor, &tags);) read_game(&reader, &tags);
    line_at(&reader, reader.cursor.end);
    return OK;
}

const InputFormat format_pgn = {
    .recognises = recognises, .open = open_pgn, .close = close_pgn, .take = take, .parse = parse};
