#include "train/data/teacher.h"

#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

#include "model/checkpoint.h"
#include "model/predictor.h"

enum { BATCH = 256 };

struct Teacher {
    Backend *backend;
    Predictor *predictor;
    Prediction predictions[BATCH];
};

Status teacher_net_read(const char *path, const Model *student, Net **out, Error *err) {
    *out = NULL;
    /* The loader picks positions before they have visits, so it needs the second target too. */
    if (!model_info(student)->prefers_visits)
        return error_set(err, ERR_USAGE,
                         "--teacher needs a policy head that learns visits before moves: add "
                         "--set 'head.policy.target=visits played'");
    TRY(checkpoint_or_net_read(path, out, NULL, err));
    if (model_info(net_model(*out))->has_policy) return OK;
    net_free(*out);
    *out = NULL;
    return error_set(err, ERR_FORMAT, "--teacher %s: the net has no policy head", path);
}

uint64_t teacher_net_fingerprint(const Net *net) {
    if (!net) return 0;
    return XXH3_64bits(net_weights(net), graph_weight_count(net_graph(net)) * sizeof(float)) | 1;
}

Status teacher_open(const Net *net, const BackendOptions *device, Teacher **out, Error *err) {
    Teacher *teacher = *out = calloc(1, sizeof *teacher);
    if (!teacher) return error_no_memory(err);
    TRY(backend_open(device, &teacher->backend, err));
    return predictor_create(net, teacher->backend, BATCH, &teacher->predictor, err);
}

void teacher_close(Teacher *teacher) {
    if (!teacher) return;
    predictor_free(teacher->predictor);
    backend_close(teacher->backend);
    free(teacher);
}

/* Uses the prediction up. */
static void take_likeliest(Prediction *prediction, Sample *sample) {
    float *probabilities = prediction->probabilities;
    sample->visit_count = (uint8_t)MIN(prediction->move_count, SAMPLE_MAX_VISITS);
    for (int taken = 0; taken < sample->visit_count; taken++) {
        int best = 0;
        for (int i = 1; i < prediction->move_count; i++)
            if (probabilities[i] > probabilities[best]) best = i;
        const uint16_t count = (uint16_t)lroundf(MIN(probabilities[best], 1.0f) * UINT16_MAX);
        sample->visits[taken] = (Visit){prediction->moves[best], count};
        probabilities[best] = -1;
    }
}

Status teacher_label(Teacher *teacher, Sample *samples, size_t count, Error *err) {
    for (size_t first = 0; first < count; first += BATCH) {
        const size_t rows = MIN(count - first, BATCH);
        TRY(predictor_evaluate(teacher->predictor, samples + first, rows, teacher->predictions,
                               err));
        for (size_t i = 0; i < rows; i++)
            take_likeliest(&teacher->predictions[i], &samples[first + i]);
    }
    return OK;
}
