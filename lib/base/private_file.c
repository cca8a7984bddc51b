#include "base/private_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

static Status check_mode(const char *path, const struct stat *info, Error *err) {
    if ((info->st_mode & 077) == 0) return OK;
    return error_set(err, ERR_IO, "%s: other users can reach it (mode %03o); run: chmod %s %s",
                     path, info->st_mode & 0777, S_ISDIR(info->st_mode) ? "700" : "600", path);
}

Status private_dir_check(const char *path, Error *err) {
    struct stat info;
    if (stat(path, &info) != 0) return error_errno(err, "%s: cannot open", path);
    return check_mode(path, &info, err);
}

static bool dir_is_empty(const char *path) {
    DIR *dir = opendir(path);
    if (!dir) return false;
    int entries = 0;
    while (entries <= 2 && readdir(dir)) entries++;
    closedir(dir);
    return entries <= 2; /* "." and ".." */
}

Status private_dir_make(const char *path, Error *err) {
    TRY(dir_make(path, err));
    if (dir_is_empty(path) && chmod(path, 0700) != 0)
        return error_errno(err, "%s: cannot make it private", path);
    return private_dir_check(path, err);
}

Status private_file_write(const char *path, const void *bytes, size_t size, Error *err) {
    Path temp;
    TRY(path_format(&temp, err, "%s.%ld.tmp", path, (long)getpid()));
    const int fd = open(temp.text, O_WRONLY | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0) return error_errno(err, "%s: cannot write", temp.text);
    for (size_t done = 0; done < size;) {
        const ssize_t wrote = write(fd, (const char *)bytes + done, size - done);
        if (wrote < 0 && errno != EINTR) {
            const Status status = error_errno(err, "%s: cannot write", path);
            close(fd);
            unlink(temp.text);
            return status;
        }
        done += (size_t)MAX(wrote, 0);
    }
    close(fd);
    return file_publish(temp.text, path, err);
}

static Status read_checked(int fd, const char *path, void *bytes, size_t capacity, size_t *size,
                           Error *err) {
    struct stat info;
    if (fstat(fd, &info) != 0) return error_errno(err, "%s: cannot read", path);
    if (!S_ISREG(info.st_mode)) return error_set(err, ERR_IO, "%s: not a plain file", path);
    TRY(check_mode(path, &info, err));
    if ((size_t)info.st_size > capacity)
        return error_set(err, ERR_LIMIT, "%s: larger than the %zu bytes that it should have", path,
                         capacity);
    for (*size = 0; *size < capacity;) {
        const ssize_t got = read(fd, (char *)bytes + *size, capacity - *size);
        if (got == 0) break;
        if (got < 0 && errno != EINTR) return error_errno(err, "%s: cannot read", path);
        *size += (size_t)MAX(got, 0);
    }
    return OK;
}

Status private_file_read(const char *path, void *bytes, size_t capacity, size_t *size, Error *err) {
    const int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 && errno == ELOOP)
        return error_set(err, ERR_IO, "%s: is a symbolic link, which a secret must not be", path);
    if (fd < 0) return error_errno(err, "%s: cannot open", path);
    const Status status = read_checked(fd, path, bytes, capacity, size, err);
    close(fd);
    return status;
}
