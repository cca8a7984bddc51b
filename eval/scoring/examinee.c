#include "eval/scoring/examinee.h"

#include <stdlib.h>

enum { CPU_BATCH_PER_THREAD = 64, MAX_BATCH = 1024 };

int examinee_batch(const Backend *backend, int threads) {
    return backend->host_memory ? MIN(CPU_BATCH_PER_THREAD * threads, MAX_BATCH) : MAX_BATCH;
}

Status examinee_open(Examinee *examinee, const char *text, const Limit *limit, Backend *backend,
                     int threads, Error *err) {
    TRY(entrant_open(text, limit_is_set(limit) ? limit : &(Limit){.nodes = 1}, &examinee->entrant,
                     err));
    Entrant *entrant = examinee->entrant;
    if (limit_has_clock(&entrant->limit))
        return error_set(err, ERR_USAGE,
                         "%s: test positions have no clock; give nodes, depth or movetime", text);
    /* Top-1 is of the likeliest move, so rated play does not sample unless it is told to. */
    entrant->search.temperature = MAX(entrant->search.temperature, 0);
    if (!entrant->net || entrant->has_settings) return OK;
    return error_prefix(err,
                        predictor_create(entrant->net, backend, examinee_batch(backend, threads),
                                         &examinee->predictor, err),
                        "%s", entrant->source);
}

void examinee_close(Examinee *examinee) {
    predictor_free(examinee->predictor);
    entrant_close(examinee->entrant);
}

static Status mark_predictions(Predictor *predictor, const PlayOptions *options,
                               const TestChunk *chunk, Marks *marks, Error *err) {
    Prediction *predictions = malloc(MAX_BATCH * sizeof *predictions);
    Status status = predictions ? OK : error_no_memory(err);
    for (size_t at = 0; status == OK && at < chunk->sample_count && !*options->cancel;
         at += MAX_BATCH) {
        const size_t count = MIN(MAX_BATCH, chunk->sample_count - at);
        status = predictor_evaluate(predictor, chunk->samples + at, count, predictions, err);
        for (size_t i = 0; status == OK && i < count; i++)
            marks[at + i] =
                marks_of(predictor_model(predictor), &chunk->samples[at + i], &predictions[i]);
    }
    free(predictions);
    return status;
}

typedef struct {
    const TestChunk *chunk;
    uint64_t seed;
    Marks *marks;
} Examination;

static Status ask_game(const Examination *e, const TestGame *test, Player *player, Game *game,
                       Error *err) {
    TRY(player->new_game(player, e->seed ^ game_id_hash(&test->id), err));
    for (size_t i = test->first_sample; i < test->first_sample + test->count; i++) {
        const Sample *sample = &e->chunk->samples[i];
        Choice choice = {MOVE_NONE};
        TRY(test_chunk_replay(e->chunk, test, i, game, err));
        const Turn turn = {game, test->start.chess960,
                           .elo = {sample->elo[WHITE], sample->elo[BLACK]}};
        if (sample->move != MOVE_NONE || sample->best != MOVE_NONE)
            TRY(player->choose(player, &turn, &choice, err));
        e->marks[i] = marks_of_choice(sample, choice.move);
    }
    return OK;
}

/* An engine's fault ends the run: counted as a miss, it would pass for a worse player. */
static Status run_task(Arena *arena, void *context, int64_t index, Player *const *players,
                       Error *err) {
    (void)arena;
    const Examination *e = context;
    const TestGame *test = &e->chunk->games[index];
    Game game = {0};
    const Status status = ask_game(e, test, players[0], &game, err);
    char id[GAME_ID_SIZE];
    error_prefix(err, status, "%s: game %s, ply %zu", players[0]->entrant->name,
                 game_id_text(&test->id, id), test->start.ply + game.plies);
    game_free(&game);
    return status;
}

Status examinee_mark(const Examinee *examinee, const PlayOptions *options, uint64_t seed,
                     const TestChunk *chunk, Marks *marks, Error *err) {
    if (examinee->predictor)
        return mark_predictions(examinee->predictor, options, chunk, marks, err);
    Examination examination = {chunk, seed, marks};
    const ArenaTasks tasks = {
        {examinee->entrant}, (int64_t)chunk->game_count, run_task, &examination};
    return arena_run(options, &tasks, err);
}
