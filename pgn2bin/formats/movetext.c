#include "pgn2bin/formats/movetext.h"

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

/* Copies of Lichess's games often lose their Site, so only another site vouches for a game. */
static bool may_be_from_lichess(const PgnTags *tags) {
    const TextSpan site = span_trim(tags->value[TAG_SITE]);
    return site.length <= 1 || span_contains(site, "lichess");
}

static unsigned drop_wrong_evals(const PgnTags *tags, GameRecord *game) {
    enum { OPENING_PLIES = 15 };
    if (!(game->streams & STREAM_EVALS)) return 0;
    const uint32_t date = game->info.date;
    const bool all_are_wrong = date >= 20161201 && date <= 20161209;
    if ((!all_are_wrong && (date < 20200701 || date > 20200816)) || !may_be_from_lichess(tags))
        return 0;
    unsigned dropped = 0;
    for (size_t i = 0;
         i < record_positions(game) && (all_are_wrong || game->start.ply + i <= OPENING_PLIES);
         i++) {
        dropped += game->evals[i] != EVAL_NONE;
        game->evals[i] = EVAL_NONE;
    }
    return dropped;
}

/* A database outage left some results of that day wrong, and only the board can vouch for one. */
static bool drop_wrong_result(const PgnTags *tags, const PgnVerdict *verdict, GameInfo *info) {
    if (info->date != 20210312 || info->outcome == OUTCOME_UNKNOWN || verdict->ends_on_board ||
        !may_be_from_lichess(tags))
        return false;
    info->outcome = OUTCOME_UNKNOWN;
    return true;
}

Judgement movetext_read(ParseThread *worker, PgnCursor *cursor, const PgnTags *tags,
                        const GameInfo *info, bool may_be_lone, GameRecord *game,
                        PgnVerdict *verdict) {
    pgn_parse_game(worker->parser, cursor, tags, info, game, verdict);
    if (verdict->fault != PGN_SOUND)
        return (Judgement){.fate = (uint8_t)fate_of_fault(verdict->fault)};
    if (game->plies == 0 && !may_be_lone) {
        verdict->where = cursor->game;
        error_set(&verdict->cause, ERR_FORMAT, "the game has no moves");
        return (Judgement){.fate = FATE_EMPTY};
    }
    return (Judgement){.result_corrected = verdict->result_corrected,
                       .result_dropped = drop_wrong_result(tags, verdict, &game->info),
                       .evals_dropped = (uint16_t)drop_wrong_evals(tags, game)};
}

void movetext_report_unread(InputBatch *batch, uint64_t line, const PgnUnread *unread) {
    for (UnreadKind kind = 0; unread->kinds >> kind; kind++)
        if (unread->kinds >> kind & 1)
            batch_add_unread(batch, line, kind, unread->first[kind], unread->count[kind]);
}
