/* examinee.h: marks a player's answers to test positions. A bare net is read off directly. Any
 * other player is asked for its move, which gives top-1 alone. */
#pragma once
#include "eval/scoring/scorecard.h"
#include "eval/scoring/test_set.h"
#include "match/arena.h"
#include "model/predictor.h"

typedef struct {
    Entrant *entrant;
    Predictor *predictor; /* NULL for one that is asked. */
} Examinee;

/* The positions that a net takes in one pass on this back end. */
int examinee_batch(const Backend *backend, int threads);

/* Call examinee_close even after a failure. */
MUST_CHECK Status examinee_open(Examinee *examinee, const char *text, const Limit *limit,
                                Backend *backend, int threads, Error *err);
void examinee_close(Examinee *examinee);
/* One entry of `marks` for each sample of the chunk. */
MUST_CHECK Status examinee_mark(const Examinee *examinee, const PlayOptions *options, uint64_t seed,
                                const TestChunk *chunk, Marks *marks, Error *err);
