#include "train/run/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/memory.h"

#define NUMBERED_DIR "checkpoints"
#define NUMBERED_PREFIX "step-"
#define NUMBERED_PATTERN NUMBERED_PREFIX "+([0-9]).h5"
#define FILES_PATTERN                                                                          \
    "@(" RUN_FIRST "|" RUN_LAST "|" RUN_BEST "|" RUN_METRICS "|" RUN_CONFIG "|" RUN_PROVENANCE \
    "|" RUN_SUMMARY "|" RUN_EVENTS_PREFIX "*)"
#define TEMPORARY_SUFFIX ".+([0-9]).tmp"

typedef Status (*FileVisitor)(const char *path, void *context, Error *err);

/* A subfolder that does not exist is empty. */
static Status visit_files(const RunFolder *folder, const char *subfolder, const char *pattern,
                          FileVisitor visit, void *context, Error *err) {
    Path dir, path;
    TRY(run_folder_path(folder, subfolder, &dir, err));
    DIR *listing = opendir(dir.text);
    if (!listing) return errno == ENOENT ? OK : error_errno(err, "%s: cannot list", dir.text);
    Status status = OK;
    for (const struct dirent *entry; status == OK && (entry = readdir(listing));) {
        if (fnmatch(pattern, entry->d_name, FNM_EXTMATCH) != 0) continue;
        status = path_format(&path, err, "%s/%s", dir.text, entry->d_name);
        if (status == OK) status = visit(path.text, context, err);
    }
    closedir(listing);
    return status;
}

static Status remove_file(const char *path, void *context, Error *err) {
    (void)context;
    return unlink(path) == 0 || errno == ENOENT ? OK : error_errno(err, "%s: cannot remove", path);
}

Status run_folder_open(RunFolder *folder, const char *dir, Error *err) {
    *folder = (RunFolder){0};
    TRY(dir_make(dir, err));
    TRY(dir_lock(dir, &folder->lock, err));
    folder->dir = dir;
    TRY(visit_files(folder, ".", FILES_PATTERN TEMPORARY_SUFFIX, remove_file, NULL, err));
    return visit_files(folder, NUMBERED_DIR, NUMBERED_PATTERN TEMPORARY_SUFFIX, remove_file, NULL,
                       err);
}

void run_folder_close(RunFolder *folder) {
    if (folder->dir) close(folder->lock);
    folder->dir = NULL;
}

Status run_folder_path(const RunFolder *folder, const char *name, Path *path, Error *err) {
    const char *separator = path_has_suffix(folder->dir, "/") ? "" : "/";
    return path_format(path, err, "%s%s%s", folder->dir, separator, name);
}

Status run_folder_clear(const RunFolder *folder, Error *err) {
    TRY(visit_files(folder, NUMBERED_DIR, NUMBERED_PATTERN, remove_file, NULL, err));
    return visit_files(folder, ".", FILES_PATTERN, remove_file, NULL, err);
}

static Status numbered_path(const RunFolder *folder, int64_t step, Path *path, Error *err) {
    char name[64];
    snprintf(name, sizeof name, NUMBERED_DIR "/" NUMBERED_PREFIX "%09" PRId64 ".h5", step);
    return run_folder_path(folder, name, path, err);
}

typedef struct {
    int64_t *steps;
    size_t count, capacity;
} StepList;

static Status note_step(const char *path, void *steps, Error *err) {
    StepList *list = steps;
    TRY(array_reserve(&list->steps, &list->capacity, list->count + 1, sizeof(int64_t), err));
    list->steps[list->count++] = strtoll(path_basename(path) + strlen(NUMBERED_PREFIX), NULL, 10);
    return OK;
}

static int newest_first(const void *a, const void *b) {
    const int64_t step_a = *(const int64_t *)a, step_b = *(const int64_t *)b;
    return (step_a < step_b) - (step_a > step_b);
}

static Status list_numbered(const RunFolder *folder, StepList *list, Error *err) {
    TRY(visit_files(folder, NUMBERED_DIR, NUMBERED_PATTERN, note_step, list, err));
    if (list->count > 0) qsort(list->steps, list->count, sizeof(int64_t), newest_first);
    return OK;
}

/* The places to resume from, best first: last.h5, the numbered ones, best.h5, first.h5. */
static Status candidate_path(const RunFolder *folder, const StepList *numbered, size_t index,
                             Path *path, Error *err) {
    if (index == 0) return run_folder_path(folder, RUN_LAST, path, err);
    if (index <= numbered->count)
        return numbered_path(folder, numbered->steps[index - 1], path, err);
    return run_folder_path(folder, index == numbered->count + 1 ? RUN_BEST : RUN_FIRST, path, err);
}

static Status refuse_file(const char *path, void *folder, Error *err) {
    return error_set(err, ERR_IO,
                     "%s holds no run, but a %s that one would replace; choose another --out, or "
                     "pass --force",
                     ((const RunFolder *)folder)->dir, path_basename(path));
}

static Status check_no_run_here(const RunFolder *folder, bool saw_damage, Error *err) {
    Path metrics;
    struct stat info;
    TRY(run_folder_path(folder, RUN_METRICS, &metrics, err));
    /* The metrics are the first file that a run makes, so without them these are someone else's. */
    if (!saw_damage && !path_exists(metrics.text))
        return visit_files(folder, ".", "@(" RUN_CONFIG "|" RUN_PROVENANCE "|" RUN_SUMMARY ")",
                           refuse_file, (void *)folder, err);
    if (!saw_damage && (stat(metrics.text, &info) != 0 || info.st_size == 0)) return OK;
    return error_set(err, ERR_FORMAT,
                     "%s holds a run, but %s; choose another --out, or start again with --force",
                     folder->dir, saw_damage ? "every checkpoint is damaged" : "no checkpoint");
}

static Status load_first_whole(const RunFolder *folder, const StepList *numbered,
                               Checkpoint *checkpoint, Path *path, Error *err) {
    bool saw_damage = false;
    for (size_t i = 0; i < numbered->count + 3; i++) {
        TRY(candidate_path(folder, numbered, i, path, err));
        if (!path_exists(path->text)) continue;
        const Status status = checkpoint_read(path->text, checkpoint, err);
        if (status != ERR_FORMAT) return status;
        log_warning("%s; falling back to the checkpoint before it", err->message);
        saw_damage = true;
    }
    return check_no_run_here(folder, saw_damage, err);
}

Status run_folder_load(const RunFolder *folder, Checkpoint *checkpoint, Path *path, Error *err) {
    *checkpoint = (Checkpoint){0};
    StepList numbered = {0};
    Status status = list_numbered(folder, &numbered, err);
    if (status == OK) status = load_first_whole(folder, &numbered, checkpoint, path, err);
    free(numbered.steps);
    return status;
}

static Status remove_old(const RunFolder *folder, int64_t newest, SaveRule rule, Error *err) {
    StepList numbered = {0};
    Status status = list_numbered(folder, &numbered, err);
    int seen = 0;
    for (size_t i = 0; status == OK && i < numbered.count; i++) {
        const int64_t step = numbered.steps[i];
        /* Later steps are left from before a fallback, and must not crowd out the whole ones. */
        if (step > newest || ++seen <= rule.keep_last) continue;
        if (rule.keep_every > 0 && step % rule.keep_every == 0) continue;
        Path path;
        status = numbered_path(folder, step, &path, err);
        if (status == OK) status = remove_file(path.text, NULL, err);
    }
    free(numbered.steps);
    return status;
}

/* A copy, not a link, so that damage to one name spares the others. */
static Status write_copy(const RunFolder *folder, const char *name, const Checkpoint *checkpoint,
                         Error *err) {
    Path path;
    TRY(run_folder_path(folder, name, &path, err));
    return checkpoint_write(checkpoint, path.text, err);
}

Status run_folder_save(const RunFolder *folder, const Checkpoint *checkpoint, SaveRule rule,
                       Error *err) {
    Path path;
    TRY(run_folder_path(folder, NUMBERED_DIR, &path, err));
    TRY(dir_make(path.text, err));
    TRY(numbered_path(folder, checkpoint->step, &path, err));
    TRY(checkpoint_write(checkpoint, path.text, err));
    if (checkpoint->step == 0) TRY(write_copy(folder, RUN_FIRST, checkpoint, err));
    if (rule.best) TRY(write_copy(folder, RUN_BEST, checkpoint, err));
    /* last.h5 commits the save: until it is replaced, a resumed run does all of this again. */
    TRY(write_copy(folder, RUN_LAST, checkpoint, err));
    return remove_old(folder, checkpoint->step, rule, err);
}
