/* input_files.h: the input files and data sets, one after another, as batches. */
#pragma once
#include "pgn2bin/formats/format.h"

/* Fill in the first four fields and zero the rest. */
typedef struct {
    char *const *paths;
    int count, threads;
    const ReadOptions *options;
    Dataset **datasets; /* By path; NULL for what is none. */
    int dataset_count, next;
    uint64_t total_bytes; /* 0 if any input is a pipe. */
    uint64_t earlier_bytes;
    bool is_later_member;      /* Of an archive. */
    const InputFormat *format; /* Of `open`, or NULL between inputs. */
    OpenInput open;
} InputFiles;

/* Opens the data sets, and fails if a path cannot be read, so that a slip is not found hours into a
 * run. A data set is a folder or a shard's file; with only_datasets, so is a pipe. */
MUST_CHECK Status input_files_check(InputFiles *files, bool only_datasets, Error *err);
/* Each input ends with an empty batch. */
MUST_CHECK Status input_files_take(InputFiles *files, InputBatch *batch, bool *found, Error *err);
void input_files_close(InputFiles *files);
