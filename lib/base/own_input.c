#include "base/own_input.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

/* What data sets, runs, matches and key folders are made of. */
#define STORED_FILES "@(*.bin|*.h5|*.ini|*.json|*.jsonl|*.key|events.out.*)"
#define SHARDS "@(train|val)-[0-9]*.bin"
#define CHECKPOINTS "@(first|best|last|step-*).h5"

static bool is_at(const char *path, const struct stat *file) {
    struct stat info;
    return (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &info) : stat(path, &info)) == 0 &&
           info.st_dev == file->st_dev && info.st_ino == file->st_ino;
}

/* Whether `path` has such a name, and lies at most `depth` folders below that one. */
static bool is_kept_in(const char *path, const char *pattern, const struct stat *folder,
                       int depth) {
    Path real;
    if (!realpath(path, real.text) || fnmatch(pattern, path_basename(real.text), FNM_EXTMATCH))
        return false;
    for (char *slash; depth-- >= 0 && (slash = strrchr(real.text, '/'));) {
        *slash = '\0';
        if (is_at(real.text, folder)) return true;
    }
    return false;
}

/* A name such as "nnue" may mean a shipped config or net even where a folder has that name. */
static bool holds_data_set(const char *folder) {
    static const char *const marks[] = {"manifest.json", "train-00000.bin"};
    Path path;
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (path_format(&path, NULL, "%s/%s", folder, marks[i]) == OK && path_exists(path.text))
            return true;
    return false;
}

static bool destroys(const char *output, const struct stat *out, const char *input,
                     Discards discards) {
    if (S_ISDIR(out->st_mode) && discards == DISCARDS_CHECKPOINTS)
        return is_kept_in(input, CHECKPOINTS, out, strstr(input, "checkpoints/") != NULL);
    if (S_ISDIR(out->st_mode))
        return discards == DISCARDS_SHARDS &&
               (is_kept_in(input, SHARDS, out, 0) || (is_at(input, out) && holds_data_set(input)));
    struct stat in;
    return is_at(input, out) || (stat(input, &in) == 0 && S_ISDIR(in.st_mode) &&
                                 is_kept_in(output, STORED_FILES, &in, PATH_MAX));
}

static Status refuse(const char *output, const char *input, Error *err) {
    return error_set(err, ERR_USAGE, "writing %s would destroy the input %s; choose another output",
                     output, input);
}

Status refuse_own_input(const char *output, const char *input, Discards discards, Error *err) {
    struct stat out;
    if (strcmp(output, "-") == 0 || stat(output, &out) != 0 ||
        !(S_ISREG(out.st_mode) || S_ISDIR(out.st_mode)))
        return OK;
    if (destroys(output, &out, input, discards)) return refuse(output, input, err);
    /* Twice, since a space ends a word of a command, but not a file's name in a player. */
    static const char *const separators[] = {",=:", ",=: '\""};
    for (size_t i = 0; i < COUNT_OF(separators); i++) {
        Path parts;
        char *rest = parts.text;
        snprintf(parts.text, sizeof parts.text, "%s", input);
        for (const char *part; (part = strsep(&rest, separators[i]));)
            if (destroys(output, &out, part, discards)) return refuse(output, part, err);
    }
    return OK;
}
