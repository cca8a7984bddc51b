#include "pgn2bin/formats/batch.h"

#include <inttypes.h>
#include <stdlib.h>

#include "pgn2bin/formats/row.h"
#include "shard/game.h"

void judge_free(Judge *judge) {
    free(judge->parser);
    free(judge->game);
}

void text_batch_free(TextBatch *batch) {
    free(batch->chunk.text);
    buffer_free(&batch->rows);
    buffer_free(&batch->judgements);
    buffer_free(&batch->games);
    buffer_free(&batch->messages);
}

static Fate fate_of_fault(PgnFault fault) {
    static const Fate fates[] = {
        [PGN_SOUND] = FATE_KEPT,
        [PGN_OTHER_VARIANT] = FATE_VARIANT,
        [PGN_BAD_FEN] = FATE_BAD_FEN,
        [PGN_BAD_TEXT] = FATE_BAD_TEXT,
        [PGN_ILLEGAL_MOVE] = FATE_ILLEGAL_MOVE,
        [PGN_AMBIGUOUS_MOVE] = FATE_AMBIGUOUS_MOVE,
        [PGN_NULL_MOVE] = FATE_NULL_MOVE,
        [PGN_UNCLOSED] = FATE_UNCLOSED,
        [PGN_TOO_LARGE] = FATE_TOO_LARGE,
    };
    return fates[fault];
}

/* Only the first few of a kind can ever be shown. */
static bool is_worth_naming(TextBatch *batch, Fate fate) {
    return fate_is_named(fate) && batch->named[fate]++ < NAMED_A_FATE;
}

static void add_message(TextBatch *batch, Judgement *judgement, const char *message) {
    judgement->message = (uint32_t)batch->messages.size + 1;
    buffer_puts(&batch->messages, message);
    buffer_putc(&batch->messages, '\0');
}

static Fate blame(PgnVerdict *verdict, const PgnCursor *cursor, Fate fate, const char *cause) {
    verdict->where = cursor->game;
    error_set(&verdict->cause, ERR_FORMAT, "%s", cause);
    return fate;
}

/* Reads or skips the moves. For a fate that is named, the verdict says where and why. */
static Fate read_game(Judge *judge, PgnCursor *cursor, const PgnTags *tags, const GameInfo *info,
                      bool may_be_lone, PgnVerdict *verdict) {
    const Fate fate = filter_tags(judge->filter, tags, info);
    if (fate != FATE_KEPT) {
        pgn_skip_game(cursor);
        return fate;
    }
    pgn_parse_game(judge->parser, cursor, tags, info, judge->game, verdict);
    if (verdict->fault == PGN_SOUND && judge->game->plies == 0 && !may_be_lone)
        return blame(verdict, cursor, FATE_EMPTY, "the game has no moves");
    return fate_of_fault(verdict->fault);
}

/* The last steps for a sound game, which may still be filtered out. */
static void keep_game(TextBatch *batch, Judge *judge, const PgnTags *tags,
                      const PgnVerdict *verdict, Judgement *judgement) {
    judgement->evals_dropped = (uint16_t)drop_wrong_evals(tags, judge->game);
    judgement->result_corrected = verdict->result_corrected;
    judgement->fate = filter_game(judge->filter, judge->game);
    if (judgement->fate != FATE_KEPT) return;
    filter_hide_others(judge->filter, tags, judge->game);
    const size_t offset = batch->games.size;
    StoredGame stored;
    stored_game_encode(&batch->games, judge->game);
    if (!batch->games.failed && stored_game_parse((uint8_t *)batch->games.data + offset,
                                                  batch->games.size - offset, &stored))
        judgement->hash = stored_game_hash(&stored);
}

static void judge_chunk(TextBatch *batch, Judge *judge) {
    const PgnChunk *chunk = &batch->chunk;
    PgnCursor cursor = pgn_cursor(chunk->text, chunk->size);
    const char *counted = chunk->text;
    PgnVerdict verdict = {.where = counted};
    for (PgnTags tags; pgn_next_game(&cursor, &tags);) {
        const GameInfo info = pgn_game_info(&tags);
        Judgement judgement = {read_game(judge, &cursor, &tags, &info, false, &verdict)};
        if (pgn_game_is_cut_short(chunk, &cursor))
            judgement.fate =
                blame(&verdict, &cursor, FATE_CUT_SHORT, "the file is cut short in this game");
        if (judgement.fate == FATE_KEPT)
            keep_game(batch, judge, &tags, &verdict, &judgement);
        else if (is_worth_naming(batch, judgement.fate)) {
            judgement.line = batch->lines +=
                pgn_count_lines(counted, (size_t)(verdict.where - counted));
            counted = verdict.where;
            add_message(batch, &judgement, verdict.cause.message);
        }
        buffer_append(&batch->judgements, &judgement, sizeof judgement);
    }
    batch->lines += pgn_count_lines(counted, (size_t)(cursor.end - counted));
}

static void judge_row(TextBatch *batch, Judge *judge, const TableRow *row, Judgement *judgement) {
    PgnTags tags;
    GameInfo info;
    PgnCursor cursor;
    PgnVerdict verdict;
    row_open(row, &tags, &info, &cursor);
    const bool may_be_lone = !row->is_puzzle && row->field[TAG_FEN].length > 1;
    judgement->fate = read_game(judge, &cursor, &tags, &info, may_be_lone, &verdict);
    PgnTags later_tags;
    if (judgement->fate == FATE_KEPT && pgn_next_game(&cursor, &later_tags))
        judgement->fate =
            blame(&verdict, &cursor, FATE_BAD_ROW, "the cell holds more than one game");
    if (judgement->fate == FATE_KEPT && row_add_labels(row, judge->game, &verdict.cause) != OK)
        judgement->fate = FATE_BAD_ROW;
    if (judgement->fate == FATE_KEPT) {
        keep_game(batch, judge, &tags, &verdict, judgement);
    } else if (is_worth_naming(batch, judgement->fate)) {
        error_prefix(&verdict.cause, ERR_FORMAT, "%s:%" PRIu64, batch->input_name, row->line);
        add_message(batch, judgement, verdict.cause.message);
    }
}

static void judge_rows(TextBatch *batch, Judge *judge) {
    TableRow row;
    for (size_t offset = 0; table_next_row(&batch->rows, &offset, &row);) {
        Judgement judgement = {row.fate};
        if (row.fate == FATE_KEPT)
            judge_row(batch, judge, &row, &judgement);
        else if (is_worth_naming(batch, row.fate))
            add_message(batch, &judgement, row.field[FIELD_MOVES].text);
        buffer_append(&batch->judgements, &judgement, sizeof judgement);
    }
}

Status text_batch_judge(TextBatch *batch, Judge *judge, Error *err) {
    if (!judge->parser && !(judge->parser = pgn_parser_create())) return error_no_memory(err);
    if (!judge->game && !(judge->game = record_create())) return error_no_memory(err);
    buffer_truncate(&batch->judgements, 0);
    buffer_truncate(&batch->games, 0);
    buffer_truncate(&batch->messages, 0);
    batch->lines = 0;
    for (Fate fate = 0; fate < FATE_COUNT; fate++) batch->named[fate] = 0;
    if (batch->is_table)
        judge_rows(batch, judge);
    else
        judge_chunk(batch, judge);
    TRY(buffer_status(&batch->judgements, err));
    TRY(buffer_status(&batch->games, err));
    return buffer_status(&batch->messages, err);
}
