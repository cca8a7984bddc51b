#include "base/stop_signals.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static atomic_bool stop_requested, *callers_flag;
static atomic_uint received; /* A bit for each signal. */

const int STOP_SIGNALS[STOP_SIGNAL_COUNT] = {SIGUSR1, SIGHUP, SIGINT, SIGTERM};

static void note_stop(int number) {
    received |= 1u << number;
    stop_requested = true;
    if (callers_flag) *callers_flag = true;
}

void stop_signals_catch(atomic_bool *flag) {
    callers_flag = flag;
    const struct sigaction action = {.sa_handler = note_stop, .sa_flags = SA_RESTART};
    struct sigaction hangup;
    sigaction(SIGHUP, NULL, &hangup);
    for (int i = 0; i < STOP_SIGNAL_COUNT; i++)
        if (STOP_SIGNALS[i] != SIGHUP || hangup.sa_handler != SIG_IGN)
            sigaction(STOP_SIGNALS[i], &action, NULL);
}

bool stop_signal_received(int number) { return received >> number & 1; }

void stop_signal_obey(int number) {
    for (int i = 1; i < STOP_SIGNAL_COUNT; i++)
        if (stop_signal_received(STOP_SIGNALS[i])) number = STOP_SIGNALS[i];
    if (number == 0 || number == SIGUSR1) return;
    fflush(stdout);
    signal(number, SIG_DFL);
    raise(number);
    _exit(128 + number); /* A container's first process is immune to its own signals. */
}

const atomic_bool *stop_signal_flag(void) { return &stop_requested; }
