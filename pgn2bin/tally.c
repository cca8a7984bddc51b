#include "pgn2bin/tally.h"

#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "pgn2bin/formats/format.h"
#include "shard/format.h"

void tally_begin_batch(InputTally *tally, const InputBatch *batch) {
    if (batch->starts_input) tally->games_before_input = tally->games;
    tally->lines_before = (batch->starts_input ? 0 : tally->lines_before) + batch->lines_before;
    tally->next_remark = 0;
}

static void add_place(const InputTally *tally, const InputBatch *batch, const Remark *remark,
                      Error *err) {
    if (remark->line > 0)
        error_prefix(err, ERR_FORMAT, "%s:%" PRIu64, batch->input_name,
                     tally->lines_before + remark->line);
}

static Status report_skip(const InputTally *tally, const InputBatch *batch, const Remark *remark,
                          Error *err) {
    if (tally->summary->games[remark->fate] >= NAMED_A_FATE) return OK;
    error_set(err, ERR_FORMAT, "%s", batch->messages.data + remark->message - 1);
    add_place(tally, batch, remark, err);
    if (tally->is_strict && fate_is_damage(remark->fate)) return ERR_FORMAT;
    log_warning("%s; skipped as %s", err->message, fate_name(remark->fate));
    return OK;
}

/* Every column and opcode is named once, and of the other kinds the first few. */
static bool is_news(InputTally *tally, UnreadKind kind, const char *text) {
    const uint64_t hash = shard_checksum(text, strlen(text)) + kind;
    const unsigned most =
        kind == UNREAD_COLUMN || kind == UNREAD_OPCODE ? NAMED_UNREAD : NAMED_A_FATE;
    if (tally->named_of_kind[kind] >= most || tally->named_count == TALLY_MAX_NAMED) return false;
    for (size_t i = 0; i < tally->named_count; i++)
        if (tally->named[i] == hash) return false;
    tally->named[tally->named_count++] = hash;
    tally->named_of_kind[kind]++;
    return true;
}

static Status report_unread(InputTally *tally, const InputBatch *batch, const Remark *remark,
                            Error *err) {
    tally->summary->unread[remark->unread] += remark->count;
    const char *text = remark->message ? batch->messages.data + remark->message - 1 : NULL;
    if (!text || !is_news(tally, remark->unread, text)) return OK;
    unread_explain(remark->unread, text, err);
    add_place(tally, batch, remark, err);
    if (tally->is_strict) return ERR_FORMAT;
    log_warning("%s", err->message);
    return OK;
}

static Status report_up_to(InputTally *tally, const InputBatch *batch, size_t game, Error *err) {
    const Remark *remarks = (const Remark *)batch->remarks.data;
    for (; tally->next_remark < batch->remarks.size / sizeof *remarks &&
           remarks[tally->next_remark].game <= game;
         tally->next_remark++) {
        const Remark *remark = &remarks[tally->next_remark];
        TRY(remark->fate == FATE_KEPT ? report_unread(tally, batch, remark, err)
                                      : report_skip(tally, batch, remark, err));
    }
    return OK;
}

Status tally_game(InputTally *tally, const InputBatch *batch, size_t index, Error *err) {
    const Fate fate = ((const Judgement *)batch->judgements.data)[index].fate;
    TRY(report_up_to(tally, batch, index, err));
    /* A position's other lines have no number of their own. */
    tally->games += fate != FATE_OTHER_LINE;
    if (fate != FATE_KEPT) tally->summary->games[fate]++;
    return OK;
}

static Status end_input(const InputTally *tally, const InputBatch *batch, Error *err) {
    const char *name = batch->input_name;
    if (batch->cut_short && tally->is_strict)
        return error_set(err, ERR_FORMAT, "%s: the file is cut short", name);
    if (batch->cut_short)
        log_warning("%s: the file is cut short; its complete games were read", name);
    if (tally->games > tally->games_before_input) return OK;
    error_set(err, ERR_FORMAT, "%s: holds no games; it is %s", name,
              batch->cut_short               ? "cut short before the first"
              : batch->format == &format_csv ? "a table with no rows"
              : batch->starts_input          ? "empty"
                                             : "text, but not PGN, CSV or EPD");
    if (batch->refusal.message[0]) *err = batch->refusal;
    if (tally->is_strict || batch->is_only_input) return ERR_FORMAT;
    log_warning("%s", err->message);
    return OK;
}

Status tally_end_batch(InputTally *tally, const InputBatch *batch, Error *err) {
    TRY(report_up_to(tally, batch, SIZE_MAX, err));
    tally->lines_before += batch->lines;
    return batch->ends_input ? end_input(tally, batch, err) : OK;
}

TallyText tally_describe(const InputTally *tally) {
    TallyText line;
    snprintf(line.text, sizeof line.text, "%" PRIu64 " of %" PRIu64 " games kept",
             tally->summary->games[FATE_KEPT], tally->games);
    return line;
}
