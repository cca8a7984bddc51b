#include "uci/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>

#include <sys/wait.h>
#include <unistd.h>

#include "uci/command.h"

enum { READ_END, WRITE_END };

static void close_fd(int *fd) {
    if (*fd >= 0) close(*fd);
    *fd = -1;
}

/* Starts it in `group` (0: a new one) with fds[] as its standard streams (-1: /dev/null).
 * Returns an errno. Unlike fork, this costs the same however much memory we hold. */
static int spawn(const char *program, char *const argv[], const int fds[3], pid_t group,
                 pid_t *pid) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    for (int i = 0; i < 3; i++) {
        if (fds[i] >= 0)
            posix_spawn_file_actions_adddup2(&actions, fds[i], i);
        else
            posix_spawn_file_actions_addopen(&actions, i, "/dev/null", O_RDWR, 0);
    }
    posix_spawnattr_setpgroup(&attributes, group);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    /* The child is scheduled as the program is, whatever this thread has chosen for itself. */
    const bool is_ordinary = sched_getscheduler(getpid()) == SCHED_OTHER;
    posix_spawnattr_setschedpolicy(&attributes, SCHED_OTHER);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF |
                                              (is_ordinary ? POSIX_SPAWN_SETSCHEDULER : 0));
    const int code = posix_spawnp(pid, program, &actions, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (code != 0) *pid = 0;
    return code;
}

static int start_guard(Process *process) {
    char shell[] = "/bin/sh", flag[] = "-c";
    char script[] = "trap '' HUP INT TERM; read -r line; kill -s KILL 0";
    int lifeline[2];
    if (pipe2(lifeline, O_CLOEXEC) != 0) return errno;
    process->lifeline = lifeline[1];
    const int code = spawn(shell, (char *[]){shell, flag, script, NULL},
                           (int[]){lifeline[0], -1, -1}, 0, &process->guard);
    close(lifeline[0]);
    return code;
}

static int start_child(Process *process, char **argv) {
    int input[2] = {-1, -1}, output[2] = {-1, -1}, errors[2] = {-1, -1}, code = 0;
    if (pipe2(input, O_CLOEXEC) != 0 || pipe2(output, O_CLOEXEC) != 0 ||
        pipe2(errors, O_CLOEXEC) != 0)
        code = errno;
    int theirs[3] = {input[READ_END], output[WRITE_END], errors[WRITE_END]};
    const int ours[3] = {input[WRITE_END], output[READ_END], errors[READ_END]};
    /* If there is none, trying the word as it stands gives the cause. */
    Path found;
    const char *program = command_find_program(argv[0], &found) ? found.text : argv[0];
    if (code == 0) code = spawn(program, argv, theirs, process->guard, &process->pid);
    for (int i = 0; i < 3; i++) {
        if (i > 0) close_fd(&theirs[i]);
        if (ours[i] >= 0) fcntl(ours[i], F_SETFL, O_NONBLOCK);
    }
    process->input_reader = theirs[0];
    process->input = ours[0];
    process->output = ours[1];
    process->errors = ours[2];
    return code;
}

Status process_start(const char *command, Process *process, Error *err) {
    *process =
        (Process){.lifeline = -1, .input = -1, .output = -1, .errors = -1, .input_reader = -1};
    CommandWords argv;
    TRY(command_split(command, &argv, err));
    int code = start_guard(process);
    if (code == 0) code = start_child(process, argv.words);
    if (code == 0) return OK;
    process_end(process, 0, NULL, 0);
    return error_set(err, ERR_IO, "cannot start %s: %s", argv.words[0], strerror(code));
}

static int reap(pid_t pid) {
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
    }
    return status;
}

/* Leaves the child unreaped, so that its id stays ours to signal. */
bool process_has_ended(const Process *process) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)process->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           info.si_pid != 0;
}

void process_end(Process *process, int grace_ms, char *fate, size_t fate_size) {
    close_fd(&process->input);
    if (process->pid > 0) {
        for (int ms = 0; ms < grace_ms && !process_has_ended(process); ms++) poll(NULL, 0, 1);
        kill(process->pid, SIGKILL); /* In case it has left the group. */
        const int status = reap(process->pid);
        if (fate && WIFSIGNALED(status))
            snprintf(fate, fate_size, "signal %d", WTERMSIG(status));
        else if (fate)
            snprintf(fate, fate_size, "exit status %d", WEXITSTATUS(status));
    }
    if (process->guard > 0) {
        kill(-process->guard, SIGKILL);
        reap(process->guard);
    }
    process->pid = process->guard = 0;
    close_fd(&process->lifeline);
    close_fd(&process->input_reader);
    close_fd(&process->output);
    close_fd(&process->errors);
}
