/* folder.h: the folder that a data set is written into. */
#pragma once
#include "base/file.h"

#define FOLDER_STAGING ".replacement"

typedef enum {
    FOLDER_NEW,     /* Refuses a folder that holds a data set or shards. */
    FOLDER_REPLACE, /* An earlier data set stays whole until the new one is complete. */
    FOLDER_CONTINUE,
    FOLDER_CONTINUE_REPLACING, /* Adds to the unfinished data set in FOLDER_STAGING. */
} FolderMode;

typedef struct {
    Path target;
    Path current; /* Where files go: the target, or a folder in it while an old data set stands. */
    int lock;
    bool is_locked, is_staged, was_created;
} ShardFolder;

MUST_CHECK Status folder_open(ShardFolder *folder, const char *path, FolderMode mode, Error *err);
/* Call once `current` has a manifest: puts staged files in place of the old ones. Whenever
 * this is killed, the target holds the old data set or the new one, whole. */
MUST_CHECK Status folder_publish(ShardFolder *folder, Error *err);
/* Drops staged files unless they have a manifest, and a folder of our making that stayed empty. */
void folder_close(ShardFolder *folder);
