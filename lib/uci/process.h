/* process.h: a child process that cannot outlive us.
 *
 * The child joins a process group of its own, led by a guard that waits on a pipe which only we
 * hold. However we end, SIGKILL included, the guard then kills the group, and with it whatever the
 * child has started. The group is also out of reach of the terminal's Ctrl-C. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "base/error.h"

typedef struct {
    pid_t pid, guard;
    int lifeline;
    int input, output, errors; /* Non-blocking pipes. */
    int input_reader;          /* Held open, so that writing to a dead child raises no SIGPIPE. */
} Process;

/* `command` is split by command_split, and its program found by command_find_program. */
MUST_CHECK Status process_start(const char *command, Process *process, Error *err);
/* Its pipes may not show it: what the child started can hold them open. */
bool process_has_ended(const Process *process);
/* Closes the child's input, gives it grace_ms to leave, and kills its group. `fate`, if not NULL,
 * gets how the child ended, such as "exit status 3". Does nothing the second time. */
void process_end(Process *process, int grace_ms, char *fate, size_t fate_size);
