#include "shard/scratch.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"

Status scratch_file_open(const char *folder, FILE **file, Error *err) {
    Path path;
    if (!folder) folder = getenv("TMPDIR");
    if (!folder || !*folder) folder = "/tmp";
    TRY(path_format(&path, err, "%s/plykiln-XXXXXX", folder));
    const int fd = mkostemp(path.text, O_CLOEXEC);
    if (fd < 0) return error_errno(err, "%s: cannot make a temporary file", folder);
    unlink(path.text);
    if ((*file = fdopen(fd, "w+"))) return OK;
    close(fd);
    return error_no_memory(err);
}
