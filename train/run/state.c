#include "train/run/state.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/memory.h"

DataIdentity data_identity(const DataMix *sources) {
    DataIdentity identity = {.count = sources->count};
    for (int i = 0; i < sources->count; i++) {
        identity.fingerprints[i] = dataset_fingerprint(sources->datasets[i]);
        identity.shares[i] = sources->shares[i];
    }
    return identity;
}

Status history_fill(LossHistory *history, int64_t step, double loss, Error *err) {
    TRY(array_reserve(&history->values, &history->capacity, (size_t)step, sizeof(float), err));
    while (history->count < (size_t)step) history->values[history->count++] = (float)loss;
    return OK;
}

static double mean_of_tenth(const LossHistory *history, bool last) {
    const size_t count = DIV_UP(history->count, 10), first = last ? history->count - count : 0;
    double sum = 0;
    for (size_t i = first; i < first + count; i++) sum += history->values[i];
    return count > 0 ? sum / (double)count : NAN;
}

double history_first_loss(const LossHistory *history) { return mean_of_tenth(history, false); }
double history_last_loss(const LossHistory *history) { return mean_of_tenth(history, true); }

static json_t *cursors_to_json(const RunState *state, int source) {
    json_t *list = json_array();
    for (int lane = 0; lane < state->lanes; lane++) {
        const LoaderCursor *cursor = &state->cursor.lanes[lane].sources[source];
        json_array_append_new(list,
                              json_pack("[III]", (json_int_t)cursor->epoch,
                                        (json_int_t)cursor->window, (json_int_t)cursor->offset));
    }
    return list;
}

/* `state` has the cursors. It is NULL for validation data, which is drawn afresh at each start. */
static json_t *identity_to_json(const DataIdentity *identity, const RunState *state) {
    json_t *list = json_array();
    for (int i = 0; i < identity->count; i++)
        json_array_append_new(list,
                              json_pack("{s:o, s:f, s:o*}", "fingerprint",
                                        json_sprintf("%016" PRIx64, identity->fingerprints[i]),
                                        "share", identity->shares[i], "cursors",
                                        state ? cursors_to_json(state, i) : NULL));
    return list;
}

static bool cursor_from_json(json_t *value, LoaderCursor *cursor) {
    json_int_t epoch, window, offset;
    if (json_unpack(value, "[III]", &epoch, &window, &offset) != 0) return false;
    *cursor = (LoaderCursor){(uint64_t)epoch, (uint64_t)window, (uint64_t)offset};
    return epoch >= 0 && window >= 0 && offset >= 0;
}

static bool cursors_from_json(json_t *entry, int source, RunState *state) {
    for (int lane = 0; lane < state->lanes; lane++) {
        json_t *value = state->version == 1
                            ? json_object_get(entry, "cursor")
                            : json_array_get(json_object_get(entry, "cursors"), (size_t)lane);
        if (!cursor_from_json(value, &state->cursor.lanes[lane].sources[source])) return false;
    }
    return true;
}

static bool identity_from_json(json_t *list, DataIdentity *identity, RunState *state) {
    if (!json_is_array(list) || json_array_size(list) > SOURCES_MAX) return false;
    identity->count = (int)json_array_size(list);
    for (int i = 0; i < identity->count; i++) {
        json_t *entry = json_array_get(list, (size_t)i);
        const char *fingerprint;
        if (json_unpack(entry, "{s:s, s:F}", "fingerprint", &fingerprint, "share",
                        &identity->shares[i]) != 0)
            return false;
        identity->fingerprints[i] = strtoull(fingerprint, NULL, 16);
        if (state && !cursors_from_json(entry, i, state)) return false;
    }
    return true;
}

Status run_state_save(const RunState *state, const LossHistory *history, Checkpoint *checkpoint,
                      Error *err) {
    json_t *root = json_pack(
        "{s:i, s:i, s:i, s:I, s:o, s:o, s:f, s:I, s:f, s:I, s:I}", "version", RUN_STATE_VERSION,
        "lanes", state->lanes, "pass_rows", state->pass_rows, "samples",
        (json_int_t)state->cursor.samples, "data", identity_to_json(&state->data, state),
        "validation_data", identity_to_json(&state->validation_data, NULL), "train_s",
        state->train_s, "best_step", (json_int_t)state->best_step, "best_loss", state->best_loss,
        "stale_validations", (json_int_t)state->stale_validations, "metrics_bytes",
        (json_int_t)state->metrics_bytes);
    if (state->teacher)
        json_object_set_new(root, "teacher", json_sprintf("%016" PRIx64, state->teacher));
    if (state->kernels.decided)
        json_object_set_new(root, "kernels", kernel_choice_to_json(state->kernels));
    checkpoint->step = state->step;
    checkpoint->state = json_dumps(root, 0);
    json_decref(root);
    if (!checkpoint->state) return error_no_memory(err);
    if (history->count == 0) return OK;
    const int64_t length = (int64_t)history->count;
    float *values;
    TRY(weights_add(&checkpoint->groups[CHECKPOINT_HISTORY], "loss", 1, &length, &values, err));
    memcpy(values, history->values, history->count * sizeof(float));
    return OK;
}

static bool state_from_json(json_t *root, RunState *state) {
    json_int_t samples, best_step, stale_validations, metrics_bytes;
    json_t *data, *validation_data;
    if (json_unpack(root, "{s?i, s?i, s?i, s:I, s:o, s:o, s:F, s:I, s:F, s:I, s:I}", "version",
                    &state->version, "lanes", &state->lanes, "pass_rows", &state->pass_rows,
                    "samples", &samples, "data", &data, "validation_data", &validation_data,
                    "train_s", &state->train_s, "best_step", &best_step, "best_loss",
                    &state->best_loss, "stale_validations", &stale_validations, "metrics_bytes",
                    &metrics_bytes) != 0)
        return false;
    const char *teacher = json_string_value(json_object_get(root, "teacher"));
    state->teacher = teacher ? strtoull(teacher, NULL, 16) : 0;
    state->kernels = kernel_choice_from_json(json_object_get(root, "kernels"));
    state->cursor.samples = (uint64_t)samples;
    state->best_step = best_step;
    state->stale_validations = stale_validations;
    state->metrics_bytes = metrics_bytes;
    return (state->lanes == 1 || state->lanes == MIX_LANES) && state->pass_rows >= 0 &&
           samples >= 0 && stale_validations >= 0 && metrics_bytes >= 0 &&
           identity_from_json(data, &state->data, state) &&
           identity_from_json(validation_data, &state->validation_data, NULL);
}

Status run_state_restore(const Checkpoint *checkpoint, RunState *state, LossHistory *history,
                         Error *err) {
    *state = (RunState){.version = 1, .step = checkpoint->step, .lanes = 1};
    json_t *root = json_loads(checkpoint->state, 0, NULL);
    const bool understood = state_from_json(root, state);
    json_decref(root);
    if (state->version > RUN_STATE_VERSION)
        return error_set(err, ERR_UNSUPPORTED,
                         "run state %d is newer than this program's %d; upgrade plykiln",
                         state->version, RUN_STATE_VERSION);
    const Weight *losses = weights_find(&checkpoint->groups[CHECKPOINT_HISTORY], "loss");
    if (!understood || (losses ? losses->count : 0) != (size_t)state->step)
        return error_set(err, ERR_FORMAT, "it holds no state to resume from; try --init-from");
    history->count = 0;
    TRY(history_fill(history, state->step, 0, err));
    if (losses) memcpy(history->values, losses->values, losses->count * sizeof(float));
    return OK;
}
