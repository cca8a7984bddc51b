#include "match/game_pgn.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <xxhash.h>

#include "chess/pgn.h"

typedef char Comment[48];

static const char *termination_of(const Scoresheet *sheet) {
    static const char *const by_forfeit[FORFEIT_COUNT] = {
        "normal",       "abandoned",    "stalled connection",
        "time forfeit", "illegal move", "output flood"};
    return sheet->adjudicated ? "adjudication" : by_forfeit[sheet->forfeit];
}

/* "+0.31/12 0.250s", from the mover's side. An untimed game leaves the time out, so that the same
 * game is the same text. Returns NULL if there is nothing to say. */
static const char *describe_move(const Note *note, bool timed, Comment text) {
    const SearchScore score = note->choice.score;
    int length = 0;
    if (note->choice.has_score && score.is_mate)
        length = snprintf(text, sizeof(Comment), "%cM%d/%d", score.value > 0 ? '+' : '-',
                          abs(score.value), note->choice.depth);
    else if (note->choice.has_score)
        length =
            snprintf(text, sizeof(Comment), "%+.2f/%d", score.value / 100.0, note->choice.depth);
    if (timed)
        length += snprintf(text + length, sizeof(Comment) - (size_t)length, "%s%.3fs",
                           length ? " " : "", note->seconds);
    return length ? text : NULL;
}

static Status write_record(Buffer *out, const GameRecord *record, const char *const *comments,
                           const Scoresheet *sheet, const Entrant *const entrants[COLOR_COUNT],
                           int64_t number, Error *err) {
    char date[16], round[32];
    const time_t now = time(NULL);
    struct tm today;
    strftime(date, sizeof date, "%Y.%m.%d", gmtime_r(&now, &today));
    snprintf(round, sizeof round, "%" PRId64 ".%d", number / 2 + 1, (int)(number % 2) + 1);
    const LimitText white = limit_time_control(&entrants[WHITE]->limit);
    const LimitText black = limit_time_control(&entrants[BLACK]->limit);
    const bool same_clock = strcmp(white.text, black.text) == 0;
    const PgnTag tags[] = {
        {"Event", "plykiln-eval"},
        {"Date", date},
        {"Round", round},
        {"White", entrants[WHITE]->name},
        {"Black", entrants[BLACK]->name},
        {"Termination", termination_of(sheet)},
        {"TerminationDetails", sheet->reason},
        {same_clock ? "TimeControl" : "WhiteTimeControl", white.text},
        {"BlackTimeControl", black.text},
    };
    return pgn_write(out, record, tags, COUNT_OF(tags) - same_clock, comments, err);
}

Status game_pgn_write(Buffer *out, const Scoresheet *sheet, const Entrant *white,
                      const Entrant *black, int64_t number, bool chess960, Error *err) {
    const Game *game = &sheet->game;
    const bool timed = limit_is_timed(&white->limit) || limit_is_timed(&black->limit);
    GameRecord *record = record_create();
    Comment *texts = calloc(game->plies + 1, sizeof *texts);
    const char **comments = calloc(game->plies + 1, sizeof *comments);
    Status status = record && texts && comments ? OK : error_no_memory(err);
    if (status == OK) {
        record_clear(record);
        packed_from_board(&record->start, game->boards);
        record->start.chess960 = chess960;
        record->info.outcome = sheet->outcome;
        for (size_t i = 0; i < game->plies; i++) {
            record_push(record, game->moves[i]);
            comments[i] =
                i < sheet->book_plies
                    ? "book"
                    : describe_move(&sheet->notes[i - sheet->book_plies], timed, texts[i]);
        }
        status = write_record(out, record, comments, sheet, (const Entrant *[]){white, black},
                              number, err);
    }
    free(record);
    free(texts);
    free(comments);
    return status;
}

uint64_t game_pgn_hash(const char *pgn) {
    const char *fen = strstr(pgn, "\n[FEN "), *moves = strstr(pgn, "\n\n");
    uint64_t hash = fen ? XXH64(fen + 1, strcspn(fen + 1, "\n"), 0) : 0;
    for (const char *at = moves ? moves : pgn; *(at += strspn(at, " \n}"));) {
        const size_t length = strcspn(at, *at == '{' ? "}" : " \n");
        if (*at != '{') hash = XXH64(at, length, hash);
        at += length;
    }
    return hash;
}
