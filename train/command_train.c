#include <string.h>

#include "train/commands.h"
#include "train/run/dry_run.h"
#include "train/run/summary.h"
#include "train/run/supervision.h"

enum { DEFAULT_GATE_GAMES = 20, DEFAULT_GATE_PUZZLES = 500 };

static JobOptions args;
static double stall_timeout_s = 30 * 60;

static const Option options[] = {
    {"data", 0, "DIR[:WEIGHT]", "Shards to train on; several mix by weight, or else by size",
     OPTION_LIST(&args.data), .required = true},
    {"out", 'o', "RUN", "The run's folder", OPTION_TEXT(&args.out)},
    OPTION_ROW_DEVICE(args.setup),
    {"steps", 0, "N", "Steps to take (default: the config's)",
     OPTION_INT(&args.setup.steps, 1, INT32_MAX)},
    OPTION_ROW_BATCH(args.setup),
    OPTION_ROW_SET(args.setup),
    {"val-data", 0, "DIR", "Validate on all of this, not on the val split of --data",
     OPTION_LIST(&args.validation_data)},
    {"init-from", 0, "NET", "Start from a checkpoint's or a safetensors file's weights",
     OPTION_TEXT(&args.init_from)},
    {"init-partial", 0, NULL, "Start afresh the tensors that have another shape in NET",
     OPTION_FLAG(&args.init_partial)},
    {"teacher", 0, "NET", "Learn this net's policy in place of the moves played",
     OPTION_TEXT(&args.teacher)},
    {"freeze", 0, "NODES", "Leave these nodes' weights alone: 'stem*,tower.0'",
     OPTION_TEXT(&args.setup.freeze)},
    {"extend", 0, NULL, "Resume RUN although --steps has changed", OPTION_FLAG(&args.extend)},
    {"max-time", 0, "TIME", "Save and stop after this long: 90s, 15m, 2h, 3:50:00",
     OPTION_DURATION(&args.max_time_s)},
    {"dry-run", 0, NULL, "Show shapes, memory, steps and a time estimate; write nothing",
     OPTION_FLAG(&args.dry_run)},
    {"gate-every", 0, "N", "Every N steps, play best.h5 or solve puzzles, and log the result",
     OPTION_INT(&args.gate.every, 1, INT32_MAX)},
    {"gate-games", 0, "N", "Games against best.h5 (default 20, or none with puzzles)",
     OPTION_INT(&args.gate.games, 2, 100000)},
    {"gate-puzzles", 0, "FILE", "Lichess puzzles or an EPD suite", OPTION_TEXT(&args.gate.puzzles)},
    {"gate-max-puzzles", 0, "N", "How many of them, from the top (default 500)",
     OPTION_INT(&args.gate.max_puzzles, 1, PUZZLE_MAX_COUNT)},
    {"gate-nodes", 0, "N", "Nodes to a move at the gate (default 1)",
     OPTION_INT(&args.gate.nodes, 1, 1e9)},
    {"loader-threads", 0, "N", "Threads that load and encode (default: to suit the device)",
     OPTION_INT(&args.loader_threads, 1, 256)},
    {"stall-timeout", 0, "TIME", "Fail after this long without progress (default 30m; 0: never)",
     OPTION_DURATION(&stall_timeout_s)},
    {0},
};

static Status work(Job *job, bool json, Error *err) {
    if (args.dry_run) return dry_run(job, json, err);
    EndReason reason;
    TRY(loop_run(job, &reason, err));
    return cluster_leads(job->cluster) ? summary_report(job, reason, json, err) : OK;
}

typedef struct {
    bool is_unfinished;
    int stop_signal;
} JobEnd;

static Status run_job(const Cluster *cluster, bool json, JobEnd *end, Error *err) {
    Job job;
    Status status = job_open(&job, &args, cluster, err);
    if (status == OK) status = work(&job, json, err);
    *end = (JobEnd){status == OK && !job_finished(&job), job.stop_signal};
    job_close(&job);
    return status;
}

static Status complete_options(const Invocation *call, Error *err) {
    if (!args.out && !args.dry_run) return error_set(err, ERR_USAGE, "--out is required");
    if (args.out && strcmp(args.out, "-") == 0)
        return error_set(err, ERR_USAGE, "--out names a folder, not standard output");
    if (args.init_partial && !args.init_from)
        return error_set(err, ERR_USAGE, "--init-partial needs --init-from");
    args.setup.path = call->operands[0];
    args.setup.seed = call->seed_given ? &call->seed : NULL;
    args.threads = call->threads_given ? call->threads : 0;
    args.restart = call->force;
    GateOptions *gate = &args.gate;
    if (!gate->every && (gate->games || gate->puzzles || gate->nodes || gate->max_puzzles))
        return error_set(err, ERR_USAGE, "the gate needs --gate-every");
    if (!gate->games && !gate->puzzles) gate->games = DEFAULT_GATE_GAMES;
    if (!gate->max_puzzles) gate->max_puzzles = DEFAULT_GATE_PUZZLES;
    if (!gate->nodes) gate->nodes = 1;
    return OK;
}

static Status run(Invocation *call, Error *err) {
    TRY(complete_options(call, err));
    if (!args.dry_run) stop_signals_catch(NULL);
    TRY(watchdog_start(stall_timeout_s, err));

    Cluster cluster;
    JobEnd end = {0};
    Status status = cluster_join(&cluster, err);
    if (status == OK) status = run_job(&cluster, call->json, &end, err);
    cluster_leave(&cluster);
    if (end.is_unfinished && cluster_leads(&cluster)) stop_signal_obey(end.stop_signal);
    /* The leader has the same failure. It alone reports it and exits with an error, since a
     * launcher kills every rank as soon as one does, perhaps before the message is out. */
    return cluster_leads(&cluster) ? status : OK;
}

const Command command_train = {
    .synopsis = "CONFIG --data DIR --out RUN",
    .summary = "Train the net that CONFIG describes",
    .details =
        "RUN gets last.h5, best.h5, first.h5, metrics.jsonl and TensorBoard events. The same\n"
        "command again resumes it; --force discards it and starts over. SIGTERM, SIGINT and\n"
        "SIGHUP finish the step, save, and then end the process; after SIGUSR1 it exits with 0.\n"
        "Under mpirun or srun the ranks share each batch. CONFIG is a file or a shipped config's\n"
        "name. A checkpoint or a net stands for the config inside it.",
    .example =
        "plykiln-train resnet-6x64 --data shards --out run --steps 2000\n"
        "plykiln-train run/best.h5 --init-from run/best.h5 --data me --out tuned --steps 200",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
