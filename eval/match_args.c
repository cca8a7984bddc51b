#include "eval/match_args.h"

#include <math.h>
#include <signal.h>

#include "base/log.h"

MatchArgs match_args;
static atomic_bool interrupted;

static void on_signal(int number) {
    (void)number;
    interrupted = true;
}

PlayOptions play_options_from_args(const Invocation *call) {
    const struct sigaction action = {.sa_handler = on_signal,
                                     .sa_flags = SA_RESTART | SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    const int64_t timeout_ms = (int64_t)fmin(ceil(match_args.timeout_s * 1000), LIMIT_MAX_MS);
    return (PlayOptions){match_args.device, call->threads, (int)match_args.concurrency, timeout_ms,
                         &interrupted};
}

Status check_not_interrupted(Error *err) {
    return interrupted ? error_set(err, ERR_IO, "interrupted before the end") : OK;
}

void warn_of_skips(const Skips *skips, const char *things) {
    for (size_t i = 0; i < MIN(skips->count, SKIPS_KEPT); i++)
        log_warning("%s", skips->first[i].message);
    if (skips->count) log_warning("skipped %zu of the file's %s", skips->count, things);
}
