#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

Status path_format(Path *path, Error *err, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const int length = vsnprintf(path->text, sizeof path->text, format, args);
    va_end(args);
    if (length >= 0 && (size_t)length < sizeof path->text) return OK;
    return error_set(err, ERR_LIMIT, "%.60s...: the path is longer than %d bytes", path->text,
                     PATH_MAX - 1);
}

const char *path_basename(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool path_has_suffix(const char *path, const char *suffix) {
    const size_t length = strlen(path), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(path + length - suffix_length, suffix) == 0;
}

bool path_exists(const char *path) { return access(path, F_OK) == 0; }

bool path_is_dir(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

static void parent_dir(const char *path, Path *dir) {
    const int length = (int)(path_basename(path) - path);
    if (length == 0)
        snprintf(dir->text, sizeof dir->text, ".");
    else
        snprintf(dir->text, sizeof dir->text, "%.*s", MAX(length - 1, 1), path);
}

Status path_of_program_dir(Path *dir, Error *err) {
    Path program = {0};
    if (readlink("/proc/self/exe", program.text, sizeof program.text - 1) < 0)
        return error_errno(err, "cannot find this program's folder");
    parent_dir(program.text, dir);
    return OK;
}

Status dir_make(const char *path, Error *err) {
    Path partial;
    TRY(path_format(&partial, err, "%s/", path));
    if (*path == '\0') return error_set(err, ERR_USAGE, "the folder's name is empty");
    for (char *slash = strchr(partial.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(partial.text, 0777) != 0) {
            const int cause = errno == EEXIST ? ENOTDIR : errno;
            if (!path_is_dir(partial.text)) {
                errno = cause;
                return error_errno(err, "%s: cannot make the folder", partial.text);
            }
        }
        *slash = '/';
    }
    return OK;
}

Status dir_lock(const char *dir, int *fd, Error *err) {
    Path path;
    *fd = -1;
    TRY(path_format(&path, err, "%s/.lock", dir));
    const int lock = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock < 0) return error_errno(err, "%s: cannot open", path.text);
    if (flock(lock, LOCK_EX | LOCK_NB) == 0) {
        *fd = lock;
        return OK;
    }
    const Status status =
        errno == EWOULDBLOCK
            ? error_set(err, ERR_IO, "%s: another process is using this folder", dir)
            : error_errno(err, "%s: cannot lock", path.text);
    close(lock);
    return status;
}

static Status read_to_end(int fd, const char *name, size_t limit_bytes, Buffer *out, Error *err) {
    const size_t chunk_bytes = 256 * KIB;
    for (;;) {
        const size_t before = out->size;
        void *chunk = buffer_extend(out, chunk_bytes);
        if (!chunk) return error_prefix(err, error_no_memory(err), "%s", name);
        const ssize_t got = read(fd, chunk, chunk_bytes);
        buffer_truncate(out, before + (size_t)MAX(got, 0));
        if (got == 0) return OK;
        if (got < 0 && errno != EINTR) return error_errno(err, "%s: cannot read", name);
        if (out->size > limit_bytes)
            return error_set(err, ERR_LIMIT, "%s: larger than the limit of %zu bytes", name,
                             limit_bytes);
    }
}

Status file_read_all(const char *path, size_t limit_bytes, Buffer *out, Error *err) {
    buffer_truncate(out, 0);
    if (strcmp(path, "-") == 0)
        return read_to_end(STDIN_FILENO, "standard input", limit_bytes, out, err);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return error_errno(err, "%s: cannot open", path);
    const Status status = read_to_end(fd, path, limit_bytes, out, err);
    close(fd);
    return status;
}

static bool is_stdout(const char *path) {
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

/* Open descriptors, pipes and devices: they must not be renamed over, and are only added to. */
static bool is_stream(const char *path) {
    struct stat info;
    return is_stdout(path) || strcmp(path, "/dev/stderr") == 0 ||
           fnmatch("/dev/fd/*", path, FNM_PATHNAME) == 0 ||
           fnmatch("/proc/*/fd/*", path, FNM_PATHNAME) == 0 ||
           (stat(path, &info) == 0 && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode));
}

Status file_refuse_overwrite(const char *path, bool force, Error *err) {
    if (force || is_stream(path) || !path_exists(path)) return OK;
    return error_set(err, ERR_IO, "%s: already exists; pass --force to replace it", path);
}

static bool sync_path(const char *path) {
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return false;
    const bool synced = fsync(fd) == 0;
    const int cause = errno;
    close(fd);
    errno = cause;
    return synced;
}

Status file_publish(const char *temp_path, const char *path, Error *err) {
    if (!sync_path(temp_path) || rename(temp_path, path) != 0) {
        const Status status = error_errno(err, "%s: cannot write", path);
        unlink(temp_path);
        return status;
    }
    Path dir;
    parent_dir(path, &dir);
    sync_path(dir.text); /* Some file systems cannot sync a folder; the file is whole anyway. */
    return OK;
}

Status atomic_file_open(AtomicFile *file, const char *path, Error *err) {
    file->stream = NULL;
    file->temp_path.text[0] = '\0';
    TRY(path_format(&file->path, err, "%s", path));
    if (is_stdout(path)) {
        file->stream = stdout;
        return OK;
    }
    if (path_is_dir(path)) return error_set(err, ERR_IO, "%s: is a folder, not a file", path);
    const bool direct = is_stream(path);
    if (!direct) TRY(path_format(&file->temp_path, err, "%s.%ld.tmp", path, (long)getpid()));
    file->stream = direct ? fopen(path, "ae") : fopen(file->temp_path.text, "we");
    return file->stream ? OK : error_errno(err, "%s: cannot write", path);
}

Status atomic_file_commit(AtomicFile *file, Error *err) {
    FILE *stream = file->stream;
    const char *name = stream == stdout ? "standard output" : file->path.text;
    if (fflush(stream) != 0 || ferror(stream)) {
        const Status status = error_errno(err, "%s: cannot write", name);
        atomic_file_abort(file);
        return status;
    }
    file->stream = NULL;
    const bool direct = file->temp_path.text[0] == '\0';
    if (stream != stdout && fclose(stream) != 0) {
        const Status status = error_errno(err, "%s: cannot write", name);
        if (!direct) unlink(file->temp_path.text);
        return status;
    }
    return direct ? OK : file_publish(file->temp_path.text, file->path.text, err);
}

void atomic_file_abort(AtomicFile *file) {
    if (!file->stream) return;
    if (file->stream != stdout) fclose(file->stream);
    if (file->temp_path.text[0] != '\0') unlink(file->temp_path.text);
    file->stream = NULL;
}

Status file_write_atomic(const char *path, const void *bytes, size_t size, Error *err) {
    AtomicFile file;
    TRY(atomic_file_open(&file, path, err));
    if (size > 0) fwrite(bytes, 1, size, file.stream);
    return atomic_file_commit(&file, err);
}
