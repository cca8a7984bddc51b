/* metrics.h: a run's figures as they come, in metrics.jsonl and in a TensorBoard event file. */
#pragma once
#include "base/json.h"
#include "train/run/folder.h"

/* Start from {0}. */
typedef struct {
    FILE *lines, *events;
    Path lines_path, events_path;
} Metrics;

/* Carries on after `step`, when metrics.jsonl was kept_bytes long. What a killed job wrote beyond
 * that is dropped, since those steps will be taken again. */
MUST_CHECK Status metrics_open(Metrics *metrics, const RunFolder *folder, int64_t step,
                               int64_t kept_bytes, Error *err);
void metrics_close(Metrics *metrics);

/* One line of `kind` ("train", "validation" or "gate") with the object's fields. Releases them. */
MUST_CHECK Status metrics_write(Metrics *metrics, int64_t step, const char *kind, json_t *fields,
                                Error *err);
/* Syncs metrics.jsonl and gives its length, for a checkpoint to record. */
MUST_CHECK Status metrics_sync(Metrics *metrics, int64_t *bytes, Error *err);
