#include "base/helper.h"

#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/shipped.h"

Status helper_exec(const Program *program, const Command *command, char **arguments, Error *err) {
    Path path;
    if (!shipped_find_helper(command->helper, &path))
        return error_set(err, ERR_UNSUPPORTED,
                         "'%s' is not in this build, which has no libexec/plykiln/%s; install %s "
                         "(scripts/install-deps does) and run make again",
                         command->name, command->helper, command->helper_packages);
    size_t count = 0;
    while (arguments[count]) count++;
    char **argv = calloc(count + 2, sizeof *argv);
    if (!argv) return error_no_memory(err);
    argv[0] = (char *)program->name;
    memcpy(argv + 1, arguments, count * sizeof *argv);
    execv(path.text, argv);
    const Status status = error_errno(err, "%s: cannot run", path.text);
    free(argv);
    return status;
}

bool helper_print(FILE *out, const Command *command, const char *argument) {
    Path path;
    posix_spawn_file_actions_t actions;
    if (!shipped_find_helper(command->helper, &path) || fflush(out) != 0 ||
        posix_spawn_file_actions_init(&actions) != 0)
        return false;
    char *const argv[] = {path.text, (char *)argument, NULL};
    pid_t child;
    int status;
    const bool ran = posix_spawn_file_actions_adddup2(&actions, fileno(out), STDOUT_FILENO) == 0 &&
                     posix_spawn(&child, path.text, &actions, NULL, argv, environ) == 0 &&
                     waitpid(child, &status, 0) == child;
    posix_spawn_file_actions_destroy(&actions);
    return ran && status == 0;
}
