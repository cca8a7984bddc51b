#include "base/shipped.h"

#include <glob.h>
#include <string.h>

static const struct {
    const char *noun, *suffix, *installed, *in_checkout;
} kinds[] = {
    [SHIPPED_CONFIG] = {"config", ".ini", "../share/plykiln/configs", "../configs"},
    [SHIPPED_NET] = {"net", ".safetensors", "../share/plykiln/nets", "../data/nets"},
};

#define HELPER_FOLDER "/libexec/plykiln"

/* `folder` is relative to bin, even for a helper. */
static bool find_near_program(const char *folder, const char *name, Path *path) {
    Path dir;
    if (path_of_program_dir(&dir, NULL) != OK) return false;
    const char *to_bin = path_has_suffix(dir.text, HELPER_FOLDER) ? "/../../bin" : "";
    return path_format(path, NULL, "%s%s/%s/%s", dir.text, to_bin, folder, name) == OK &&
           path_exists(path->text);
}

bool shipped_find_helper(const char *file_name, Path *path) {
    return find_near_program(".." HELPER_FOLDER, file_name, path);
}

bool shipped_find_plugin(const char *file_name, Path *path) {
    return find_near_program(".", file_name, path) ||
           find_near_program("../lib/plykiln", file_name, path);
}

static Status refuse_name(ShippedKind kind, const char *name, const Path *folder, Error *err) {
    Path pattern;
    TRY(path_format(&pattern, err, "%s*%s", folder->text, kinds[kind].suffix));
    Buffer names = {0};
    glob_t found = {0};
    glob(pattern.text, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *file = path_basename(found.gl_pathv[i]);
        buffer_printf(&names, " %.*s", (int)(strlen(file) - strlen(kinds[kind].suffix)), file);
    }
    globfree(&found);
    error_set(err, ERR_IO,
              "%s: No such file, and no %s of that name comes with plykiln. These do:%s", name,
              kinds[kind].noun, buffer_text(&names));
    buffer_free(&names);
    return ERR_IO;
}

Status shipped_resolve(ShippedKind kind, const char *name, Path *path, Error *err) {
    const bool is_bare = *name && *name != '-' && !strpbrk(name, "/.");
    const bool is_here = path_exists(name) && (kind == SHIPPED_NET || !path_is_dir(name));
    Path folder;
    if (is_bare && !is_here &&
        (find_near_program(kinds[kind].installed, "", &folder) ||
         find_near_program(kinds[kind].in_checkout, "", &folder))) {
        TRY(path_format(path, err, "%s%s%s", folder.text, name, kinds[kind].suffix));
        if (path_exists(path->text)) return OK;
        if (!path_exists(name)) return refuse_name(kind, name, &folder, err);
    }
    return path_format(path, err, "%s", name);
}
