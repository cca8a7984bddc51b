/* file.h: paths, folders, whole-file reads, and writes that never leave half a file. */
#pragma once
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/error.h"

typedef struct {
    char text[PATH_MAX];
} Path;

/* Fails, instead of truncating, when the path is too long. */
PRINTF_LIKE(3, 4) MUST_CHECK Status path_format(Path *path, Error *err, const char *format, ...);
const char *path_basename(const char *path);
bool path_has_suffix(const char *path, const char *suffix);
bool path_exists(const char *path);
bool path_is_dir(const char *path);
/* The folder that holds the running program. */
MUST_CHECK Status path_of_program_dir(Path *dir, Error *err);

/* Makes the folder and its parents; one that exists is fine. */
MUST_CHECK Status dir_make(const char *path, Error *err);
/* Takes DIR/.lock, or fails at once if another process holds it. The lock ends with close(*fd) or
 * with the process, however that dies. */
MUST_CHECK Status dir_lock(const char *dir, int *fd, Error *err);

/* Replaces out's contents with the file ("-" is standard input). ERR_LIMIT past limit_bytes. */
MUST_CHECK Status file_read_all(const char *path, size_t limit_bytes, Buffer *out, Error *err);
/* Fails, naming --force, if writing to path would replace a file and force is false. */
MUST_CHECK Status file_refuse_overwrite(const char *path, bool force, Error *err);
/* Syncs a finished temporary file, renames it to path and syncs the folder. For files that a
 * library writes by name. The temporary file is removed on failure. */
MUST_CHECK Status file_publish(const char *temp_path, const char *path, Error *err);
/* A whole file through an AtomicFile. */
MUST_CHECK Status file_write_atomic(const char *path, const void *bytes, size_t size, Error *err);

/* Written under a temporary name, synced, then renamed, so path holds the old file or the new one,
 * whole. "-" (standard output), pipes and devices are written directly. */
typedef struct {
    FILE *stream; /* Write here. Write errors surface in atomic_file_commit. */
    Path path, temp_path;
} AtomicFile;

MUST_CHECK Status atomic_file_open(AtomicFile *file, const char *path, Error *err);
/* Closes the file whether or not it succeeds. */
MUST_CHECK Status atomic_file_commit(AtomicFile *file, Error *err);
/* Drops what was written. Harmless on a zeroed, failed or committed file. */
void atomic_file_abort(AtomicFile *file);
