/* folder.h: the files of one run, and the rules for keeping its checkpoints. */
#pragma once
#include "base/file.h"
#include "model/checkpoint.h"

#define RUN_FIRST "first.h5"
#define RUN_LAST "last.h5"
#define RUN_BEST "best.h5"
#define RUN_METRICS "metrics.jsonl"
#define RUN_CONFIG "resolved.ini"
#define RUN_PROVENANCE "provenance.json"
#define RUN_SUMMARY "summary.json"
#define RUN_EVENTS_PREFIX "events.out.tfevents."

/* Start from {0}. */
typedef struct {
    const char *dir; /* NULL unless it is open. */
    int lock;
} RunFolder;

/* Makes and locks the folder, and clears away what a killed job was writing. Keeps the pointer. */
MUST_CHECK Status run_folder_open(RunFolder *folder, const char *dir, Error *err);
void run_folder_close(RunFolder *folder);
MUST_CHECK Status run_folder_path(const RunFolder *folder, const char *name, Path *path,
                                  Error *err);
/* Removes the files that a run writes, and no others. */
MUST_CHECK Status run_folder_clear(const RunFolder *folder, Error *err);

/* Reads the newest checkpoint that is whole, with a warning for each damaged one passed over.
 * checkpoint->config stays NULL if the folder holds no run yet. */
MUST_CHECK Status run_folder_load(const RunFolder *folder, Checkpoint *checkpoint, Path *path,
                                  Error *err);

typedef struct {
    bool best;
    int keep_last;
    int64_t keep_every; /* Multiples of this step are never removed. 0: none. */
} SaveRule;

/* Writes checkpoints/step-N.h5 and the copies that are due, then removes old checkpoints. Whenever
 * it fails or is killed, the run can still be resumed. */
MUST_CHECK Status run_folder_save(const RunFolder *folder, const Checkpoint *checkpoint,
                                  SaveRule rule, Error *err);
