/* contest.h: what `match` and `tournament` share: their options, the book, the output files and the
 * live score line around each match. */
#pragma once
#include "base/file.h"
#include "base/options.h"
#include "base/progress.h"
#include "eval/pgn_output.h"
#include "match/match.h"

/* Of result.json, which `report` reads. */
extern const Option contest_options[];

typedef struct {
    const char *kind; /* "match" or "tournament". */
    Match match;      /* All but the entrants and the journal. */
    Limit limit;
    const char *out_dir; /* May be NULL. */
    Path result_path;
    int lock;
    Book *book;
    PgnOutput pgn;
    int forfeits_shown;
} Contest;

/* Call contest_close whether or not this succeeds. */
MUST_CHECK Status contest_open(Contest *contest, const char *kind, const Invocation *call,
                               Error *err);
void contest_close(Contest *contest);

typedef struct {
    const Entrant *first, *second;
    const char *label;        /* Of the progress line. */
    const char *journal_name; /* In out_dir. */
} Pairing;

/* *summary is the match's JSON, for the caller to release. */
MUST_CHECK Status contest_play(Contest *contest, const Pairing *pairing, MatchResult *result,
                               json_t **summary, Error *err);
/* Fails if engines' faults have made the match void. */
MUST_CHECK Status contest_check_forfeits(const Pairing *pairing, const MatchResult *result,
                                         Error *err);
/* Writes result.json if there is a folder, and prints it under --json. Releases `summary`. */
MUST_CHECK Status contest_publish(const Contest *contest, json_t *summary, bool print, Error *err);
