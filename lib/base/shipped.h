/* shipped.h: the files that come with plykiln. They are found from the program's own folder, so an
 * installed tree, a bundle and a checkout all work wherever they are moved. */
#pragma once
#include "base/file.h"

typedef enum { SHIPPED_CONFIG, SHIPPED_NET } ShippedKind;

/* The path of the config or net that `name` is the bare name of, such as "chessnet". Anything else
 * is copied as it is, as is a name that the current folder also holds: for a config as a file, and
 * for a net also as a folder, which may be a run that the user meant. Fails, listing the names, for
 * a bare name that is nowhere. */
MUST_CHECK Status shipped_resolve(ShippedKind kind, const char *name, Path *path, Error *err);
/* False if this build has no such shared object, or no such program in libexec. */
bool shipped_find_plugin(const char *file_name, Path *path);
bool shipped_find_helper(const char *file_name, Path *path);
