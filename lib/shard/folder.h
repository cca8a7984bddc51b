/* folder.h: the folder that a data set is written into. */
#pragma once
#include "base/file.h"

typedef enum {
    FOLDER_NEW,     /* Refuses a folder that holds a data set or shards. */
    FOLDER_REPLACE, /* An earlier data set stays whole until the new one has a manifest. */
    FOLDER_CONTINUE,
} FolderMode;

typedef struct {
    Path target;
    Path current; /* Where files go: the target, or a folder in it while an old data set stands. */
    int lock;
    bool is_locked, is_staged, was_created;
} ShardFolder;

MUST_CHECK Status folder_open(ShardFolder *folder, const char *path, FolderMode mode, Error *err);
/* Call once `current` has a manifest: puts staged files in place of the old ones. */
MUST_CHECK Status folder_publish(ShardFolder *folder, Error *err);
/* Drops files that are still staged, and a folder of our making that stayed empty. */
void folder_close(ShardFolder *folder);
