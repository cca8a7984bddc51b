#include "shard/folder.h"

#include <dirent.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "shard/format.h"
#include "shard/manifest.h"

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

typedef enum { COUNT_THEM, REMOVE_THEM } Action;

static int for_each_file(const char *path, bool (*fits)(const char *), Action action) {
    DIR *dir = opendir(path);
    if (!dir) return 0;
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(dir));) {
        if (!fits(entry->d_name)) continue;
        count++;
        if (action == REMOVE_THEM) unlinkat(dirfd(dir), entry->d_name, 0);
    }
    closedir(dir);
    return count;
}

static bool lists(const json_t *manifest, const char *name) {
    for (size_t i = 0; i < manifest_file_count(manifest); i++)
        if (strcmp(manifest_file(manifest, i).name, name) == 0) return true;
    return false;
}

static void remove_unlisted_shards(const char *path, const json_t *manifest) {
    DIR *dir = opendir(path);
    if (!dir) return;
    for (const struct dirent *entry; (entry = readdir(dir));)
        if (is_shard(entry->d_name) && !lists(manifest, entry->d_name))
            unlinkat(dirfd(dir), entry->d_name, 0);
    closedir(dir);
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
    if (mode == FOLDER_CONTINUE || (!is_taken && mode != FOLDER_CONTINUE_REPLACING)) return OK;
    TRY(path_format(&folder->current, err, "%s/" FOLDER_STAGING, path));
    folder->is_staged = true;
    if (mode == FOLDER_REPLACE) remove_staging(folder->current.text);
    return dir_make(folder->current.text, err);
}

/* Gives a staged shard a second name, in the target, that no other shard there can have, and notes
 * that name in the manifest. A file system with no hard links has the shard moved instead. */
static Status link_beside_old(const ShardFolder *folder, json_t *manifest, size_t index,
                              bool *was_moved, Error *err) {
    const ManifestFile file = manifest_file(manifest, index);
    Path from, to;
    TRY(path_format(&from, err, "%s/%s", folder->current.text, file.name));
    TRY(path_format(&to, err, "%s/%.*s-%" PRIu64 ".bin", folder->target.text,
                    (int)strcspn(file.name, "."), file.name, file.checksum));
    if (link(from.text, to.text) != 0) {
        /* One left by a killed run may be in use, so is replaced rather than removed. */
        if (rename(from.text, to.text) != 0) return error_errno(err, "%s: cannot write", to.text);
        *was_moved |= !path_exists(from.text) && link(to.text, from.text) != 0;
    }
    json_t *entry = json_array_get(json_object_get(manifest, "files"), index);
    const int failed = json_object_set_new(entry, "name", json_string(path_basename(to.text)));
    return failed ? error_no_memory(err) : OK;
}

static Status move_up(const ShardFolder *folder, const char *name, Error *err) {
    Path from, to;
    TRY(path_format(&from, err, "%s/%s", folder->current.text, name));
    TRY(path_format(&to, err, "%s/%s", folder->target.text, name));
    return file_publish(from.text, to.text, err);
}

/* Old and new shards have the same names, and only one rename can be atomic. So the manifest first
 * turns to the new shards under spare names, which frees the usual ones for a second turn. */
static Status replace(const ShardFolder *folder, const json_t *manifest, json_t *interim,
                      Error *err) {
    Path path;
    bool was_moved = false;
    TRY(path_format(&path, err, "%s/" MANIFEST_NAME, folder->target.text));
    for (size_t i = 0; i < manifest_file_count(manifest); i++)
        TRY(link_beside_old(folder, interim, i, &was_moved, err));
    TRY(json_write_file(path.text, json_incref(interim), err));
    if (!was_moved) {
        for (size_t i = 0; i < manifest_file_count(manifest); i++)
            TRY(move_up(folder, manifest_file(manifest, i).name, err));
        TRY(move_up(folder, MANIFEST_NAME, err));
    }
    remove_unlisted_shards(folder->target.text, was_moved ? interim : manifest);
    return OK;
}

Status folder_publish(ShardFolder *folder, Error *err) {
    if (!folder->is_staged) return OK;
    json_t *manifest;
    TRY(manifest_read(folder->current.text, &manifest, err));
    json_t *interim = json_deep_copy(manifest);
    const Status status = interim ? replace(folder, manifest, interim, err) : error_no_memory(err);
    json_decref(interim);
    json_decref(manifest);
    TRY(status);
    remove_staging(folder->current.text);
    folder->current = folder->target;
    folder->is_staged = false;
    return OK;
}

void folder_close(ShardFolder *folder) {
    Path lock, manifest;
    if (!folder->is_locked) return;
    if (folder->is_staged &&
        path_format(&manifest, NULL, "%s/" MANIFEST_NAME, folder->current.text) == OK &&
        !path_exists(manifest.text))
        remove_staging(folder->current.text);
    if (path_format(&lock, NULL, "%s/.lock", folder->target.text) == OK) unlink(lock.text);
    close(folder->lock);
    if (folder->was_created) rmdir(folder->target.text);
    folder->is_locked = false;
}
