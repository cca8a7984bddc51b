#include "pgn2bin/formats/batch.h"

#include <stdlib.h>
#include <string.h>

#include "pgn2bin/formats/format.h"

void worker_free(ParseThread *worker) {
    free(worker->parser);
    free(worker->game);
    free(worker->row);
    buffer_free(&worker->text);
    buffer_free(&worker->visits);
}

void input_batch_free(InputBatch *batch) {
    free(batch->chunk.text);
    Buffer *buffers[] = {&batch->data, &batch->judgements, &batch->remarks, &batch->games,
                         &batch->messages};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) buffer_free(buffers[i]);
}

static void add_remark(InputBatch *batch, Remark remark, const char *message) {
    remark.game = (uint32_t)(batch->judgements.size / sizeof(Judgement));
    remark.message = message ? (uint32_t)batch->messages.size + 1 : 0;
    if (message) buffer_append(&batch->messages, message, strlen(message) + 1);
    buffer_append(&batch->remarks, &remark, sizeof remark);
}

void batch_skip(InputBatch *batch, Fate fate, uint64_t line, const char *cause) {
    if (batch_names(batch, fate)) {
        batch->named[fate]++;
        add_remark(batch, (Remark){.fate = fate, .line = line}, cause);
    }
    buffer_append(&batch->judgements, &(Judgement){.fate = (uint8_t)fate}, sizeof(Judgement));
}

void batch_add_unread(InputBatch *batch, uint64_t line, UnreadKind kind, TextSpan text,
                      unsigned count) {
    char quoted[SPAN_QUOTE_SIZE];
    const bool is_named = batch->named_unread[kind]++ < NAMED_UNREAD;
    add_remark(batch, (Remark){.unread = kind, .count = count, .line = line},
               is_named ? span_quote(text, quoted) : NULL);
}

void batch_keep_stored(InputBatch *batch, ParseThread *worker, StoredGame *game,
                       Judgement judgement) {
    judgement.hash = stored_game_hash(game);
    judgement.fate = (uint8_t)filter_game(worker->filter, game, judgement.hash, worker->hidden);
    if (judgement.fate == FATE_KEPT) stored_game_append(&batch->games, game);
    Judgement *added = buffer_extend(&batch->judgements, sizeof judgement);
    if (added) *added = judgement;
}

void batch_keep(InputBatch *batch, ParseThread *worker, const GameRecord *game,
                Judgement judgement) {
    StoredGame stored;
    stored_game_view(game, &worker->visits, &stored);
    batch_keep_stored(batch, worker, &stored, judgement);
}

static Status prepare(ParseThread *worker, Error *err) {
    if (!worker->parser && !(worker->parser = pgn_parser_create())) return error_no_memory(err);
    if (!worker->game && !(worker->game = record_create())) return error_no_memory(err);
    if (!worker->row && !(worker->row = record_create())) return error_no_memory(err);
    pgn_parser_set_conventions(worker->parser, worker->options->evals);
    return OK;
}

Status batch_parse(InputBatch *batch, ParseThread *worker, Error *err) {
    TRY(prepare(worker, err));
    Buffer *results[] = {&batch->judgements, &batch->remarks, &batch->games,
                         &batch->messages,   &worker->text,   &worker->visits};
    for (size_t i = 0; i < COUNT_OF(results); i++) buffer_truncate(results[i], 0);
    batch->lines = 0;
    memset(batch->named, 0, sizeof batch->named);
    memset(batch->named_unread, 0, sizeof batch->named_unread);
    if (!batch->ends_input) TRY(batch->format->parse(batch, worker, err));
    for (size_t i = 0; i < COUNT_OF(results); i++) TRY(buffer_status(results[i], err));
    return OK;
}
