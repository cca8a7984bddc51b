#include "shard/folder.h"

#include <dirent.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "shard/format.h"

#define STAGING_NAME ".replacement"

static bool is_shard(const char *name) {
    return !fnmatch("train-[0-9]*[0-9].bin", name, 0) || !fnmatch("val-[0-9]*[0-9].bin", name, 0);
}

/* What a killed run leaves of a file that it was writing. */
static bool is_unfinished(const char *name) {
    return !fnmatch("train-[0-9]*.bin.[0-9]*.tmp", name, 0) ||
           !fnmatch("val-[0-9]*.bin.[0-9]*.tmp", name, 0) ||
           !fnmatch(MANIFEST_NAME ".[0-9]*.tmp", name, 0);
}

static bool is_ours(const char *name) { return is_shard(name) || strcmp(name, MANIFEST_NAME) == 0; }

typedef enum { COUNT_THEM, REMOVE_THEM, MOVE_THEM_UP } Action;

/* Returns how many files fit, or -1 if one could not be removed or moved. */
static int for_each_file(const char *path, bool (*fits)(const char *), Action action) {
    DIR *dir = opendir(path);
    if (!dir) return 0;
    int count = 0;
    for (const struct dirent *entry; count >= 0 && (entry = readdir(dir));) {
        char above[sizeof entry->d_name + 3];
        if (!fits(entry->d_name)) continue;
        snprintf(above, sizeof above, "../%s", entry->d_name);
        count++;
        if (action == REMOVE_THEM && unlinkat(dirfd(dir), entry->d_name, 0) != 0) count = -1;
        if (action == MOVE_THEM_UP && renameat(dirfd(dir), entry->d_name, dirfd(dir), above) != 0)
            count = -1;
    }
    closedir(dir);
    return count;
}

static void remove_staging(const char *path) {
    for_each_file(path, is_ours, REMOVE_THEM);
    for_each_file(path, is_unfinished, REMOVE_THEM);
    rmdir(path);
}

Status folder_open(ShardFolder *folder, const char *path, FolderMode mode, Error *err) {
    *folder = (ShardFolder){0};
    TRY(path_format(&folder->target, err, "%s", path));
    folder->current = folder->target;
    folder->was_created = !path_exists(path);
    if (!folder->was_created && !path_is_dir(path))
        return error_set(
            err, ERR_IO,
            "%s is a file; the output is a folder, or - for one shard on standard output", path);
    TRY(dir_make(path, err));
    TRY(dir_lock(path, &folder->lock, err));
    folder->is_locked = true;
    const bool is_taken = for_each_file(path, is_ours, COUNT_THEM) > 0;
    if (is_taken && mode == FOLDER_NEW)
        return error_set(err, ERR_IO, "%s already holds a data set; use --force to replace it",
                         path);
    for_each_file(path, is_unfinished, REMOVE_THEM);
    if (!is_taken || mode == FOLDER_CONTINUE) return OK;
    TRY(path_format(&folder->current, err, "%s/" STAGING_NAME, path));
    folder->is_staged = true;
    remove_staging(folder->current.text);
    return dir_make(folder->current.text, err);
}

Status folder_publish(ShardFolder *folder, Error *err) {
    if (!folder->is_staged) return OK;
    const char *target = folder->target.text, *staging = folder->current.text;
    Path staged_manifest, manifest;
    TRY(path_format(&staged_manifest, err, "%s/" MANIFEST_NAME, staging));
    TRY(path_format(&manifest, err, "%s/" MANIFEST_NAME, target));
    /* From here the staged files are the only copy, so a failure must leave them alone. */
    folder->is_staged = false;
    unlink(manifest.text);
    if (for_each_file(target, is_shard, REMOVE_THEM) < 0 ||
        for_each_file(staging, is_shard, MOVE_THEM_UP) < 0)
        return error_errno(err, "%s: cannot put the new shards of %s in place", target, staging);
    TRY(file_publish(staged_manifest.text, manifest.text, err));
    rmdir(staging);
    folder->current = folder->target;
    return OK;
}

void folder_close(ShardFolder *folder) {
    Path lock;
    if (!folder->is_locked) return;
    if (folder->is_staged) remove_staging(folder->current.text);
    if (path_format(&lock, NULL, "%s/.lock", folder->target.text) == OK) unlink(lock.text);
    close(folder->lock);
    if (folder->was_created) rmdir(folder->target.text);
    folder->is_locked = false;
}
