#include "engine/fhe/trial.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"

static Status make_keys(const FheDescription *description, FheTrial *trial, Error *err) {
    const double started_s = clock_now_s();
    TRY(fhe_client_generate(description, &trial->client, err));
    Buffer file = {0};
    Status status =
        eval_key_generate(description, trial->client.secret, trial->client.key_id, &file, err);
    trial->keygen_s = clock_now_s() - started_s;
    if (status == OK) status = eval_key_parse(description, file.data, file.size, &trial->key, err);
    buffer_free(&file);
    return status;
}

static Status fill(const FheDescription *description, const Net *net, int threads, FheTrial *trial,
                   Error *err) {
    const double started_s = clock_now_s();
    TRY(make_keys(description, trial, err));
    TRY(fhe_server_create(description, net, threads, &trial->server, err));
    trial->prepare_s = clock_now_s() - started_s - trial->keygen_s;
    TRY(backend_open(&(BackendOptions){.device = "cpu"}, &trial->backend, err));
    return predictor_create(net, trial->backend, CELLS, &trial->predictor, err);
}

Status fhe_trial_create(const FheDescription *description, const Net *net, int threads,
                        FheTrial **out, Error *err) {
    if (!(*out = calloc(1, sizeof **out))) return error_no_memory(err);
    const Status status = fill(description, net, threads, *out, err);
    if (status == OK) return OK;
    fhe_trial_free(*out);
    *out = NULL;
    return status;
}

void fhe_trial_free(FheTrial *trial) {
    if (!trial) return;
    buffer_free(&trial->query);
    buffer_free(&trial->reply);
    predictor_free(trial->predictor);
    backend_close(trial->backend);
    fhe_server_free(trial->server);
    eval_key_free(trial->key);
    fhe_client_free(&trial->client);
    free(trial);
}

static double worst_difference(const Prediction *a, const Prediction *b) {
    float worst = fabsf(a->value - b->value);
    for (int i = 0; i < a->move_count; i++)
        worst = fmaxf(worst, fabsf(a->probabilities[i] - b->probabilities[i]));
    return worst;
}

Status fhe_trial_run(FheTrial *trial, const Sample *position, TrialResult *result, Error *err) {
    const FheDescription *description = trial->client.description;
    const FheQuestion *question = &trial->question;
    TRY(question_from_sample(description, position, &trial->question, err));
    TRY(fhe_client_encrypt(&trial->client, question, &trial->query, err));
    const double started_s = clock_now_s();
    TRY(fhe_server_infer(trial->server, trial->key, trial->query.data, trial->query.size,
                         &trial->reply, err));
    *result = (TrialResult){.infer_s = clock_now_s() - started_s};
    TRY(fhe_client_decrypt(&trial->client, question, trial->reply.data, trial->reply.size,
                           trial->encrypted, err));
    TRY(predictor_evaluate(trial->predictor, question->boards, question->board_count, trial->clear,
                           err));
    for (int i = 0; i < question->board_count; i++)
        result->worst_error =
            fmax(result->worst_error, worst_difference(&trial->encrypted[i], &trial->clear[i]));
    /* A head that samples its move draws the same numbers both times. */
    Rng first = rng_seeded(position->move, 0), second = first;
    result->same_move = question_answer(description, question, trial->encrypted, 0, &first).move ==
                        question_answer(description, question, trial->clear, 0, &second).move;
    return OK;
}
