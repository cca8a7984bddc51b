/* options.h: command lines as tables. One table gives parsing, range checks and --help.
 *
 *     static struct { const char *out; int64_t steps; } args = {.steps = 1000};
 *     static const Option options[] = {
 *         {"out", 'o', "DIR", "Where to write", OPTION_TEXT(&args.out), .required = true},
 *         {"steps", 0, "N", "Steps to take (default 1000)", OPTION_INT(&args.steps, 1, 1e9)},
 *         {0},
 *     };
 *     const Command command_run = {.name = "run", ..., .options = options, .run = run};
 *
 * Every command also takes --help, --version, --threads, --seed, --json and --force; their values
 * arrive in the Invocation.
 *
 * A text option's value_name says what it is, to the parser as to the user:
 *   FILE, DIR, RUN, NET, CONFIG, CMD, URL, FEN   an input; a second one is wrong usage
 *   LIST, NODES                                  words with commas between them; repeats add up
 *   MOVES, or a name that ends in ",..."         a list with an order; a second is wrong usage
 * Any other option, and --out, keeps its last value. The parser refuses an output that would
 * destroy an operand or an input (base/own_input.h). */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum { OPTION_LIST_CAP = 256, THREADS_MAX = 1024 };

typedef struct {
    const char *items[OPTION_LIST_CAP];
    size_t count;
} OptionList;

typedef enum {
    OPTION_KIND_FLAG,
    OPTION_KIND_TEXT,
    OPTION_KIND_INT,
    OPTION_KIND_UINT,
    OPTION_KIND_REAL,
    OPTION_KIND_DURATION,
    OPTION_KIND_CHOICE,
    OPTION_KIND_LIST,
} OptionKind;

typedef struct {
    const char *name;       /* Without the dashes. NULL ends a table. */
    char letter;            /* The short form, or 0. */
    const char *value_name; /* As --help shows it. NULL for a flag; a choice lists its words. */
    const char *help;
    OptionKind kind;
    union {
        bool *flag;
        const char **text;
        int64_t *integer;
        uint64_t *unsigned_integer;
        double *real;
        int *choice;
        OptionList *list;
    } target; /* Holds the default, and is left alone unless the option is given. */
    double min, max;
    const char *const *choices;
    bool required;
    bool is_output;  /* A file or folder that is written. --out always is. */
    bool keeps_last; /* An input that a later value replaces, as for a setting. */
    bool *given;     /* Optional: set when the option appears. */
} Option;

#define OPTION_FLAG(to) .kind = OPTION_KIND_FLAG, .target.flag = (to)
#define OPTION_TEXT(to) .kind = OPTION_KIND_TEXT, .target.text = (to)
#define OPTION_INT(to, low, high) \
    .kind = OPTION_KIND_INT, .target.integer = (to), .min = (low), .max = (high)
#define OPTION_UINT(to) .kind = OPTION_KIND_UINT, .target.unsigned_integer = (to)
#define OPTION_REAL(to, low, high) \
    .kind = OPTION_KIND_REAL, .target.real = (to), .min = (low), .max = (high)
/* Seconds, as parse_duration reads them. */
#define OPTION_DURATION(to) .kind = OPTION_KIND_DURATION, .target.real = (to)
/* The index in a NULL-terminated list of words. */
#define OPTION_CHOICE(to, words) \
    .kind = OPTION_KIND_CHOICE, .target.choice = (to), .choices = (words)
/* May be given many times. */
#define OPTION_LIST(to) .kind = OPTION_KIND_LIST, .target.list = (to)

typedef struct {
    char **operands;
    int operand_count;
    int threads;   /* --threads, or else cpu_count(). */
    uint64_t seed; /* --seed, or else 1. */
    bool threads_given, seed_given, json, force;
    int exit_code; /* A command that succeeds may set this to report a verdict. */
} Invocation;

enum { OPERANDS_ANY = -1 };

typedef struct {
    const char *name;     /* "export", or two words: "fhe keygen". NULL: runs when no name fits. */
    const char *synopsis; /* What follows the name: "CHECKPOINT -o OUT". */
    const char *summary;  /* One line. */
    const char *details;  /* Optional paragraphs for --help, already wrapped. */
    const char *example;  /* Whole command lines, separated by newlines. */
    const Option *options, *shared_options; /* Either may be NULL. */
    int min_operands, max_operands;
    bool refuses_seed;        /* For keys and encryption, which must never be repeatable. */
    bool may_replace_operand; /* Its output holds what its operands did, and replaces one
                                 atomically. */
    Status (*run)(Invocation *call, Error *err);
    /* In place of all but the name and summary: the program in libexec that has this command, or
     * this group of commands, and the packages without which it is not built. See helper.h. */
    const char *helper, *helper_packages;
} Command;

typedef struct {
    const char *name, *summary;
    const Command *const *commands; /* NULL-terminated. */
} Program;

/* The whole of a main(): picks the command, parses, runs it, prints any error, checks that standard
 * output was written, and returns the exit code: 0, 1, 2 for ERR_USAGE, or the command's own.
 * Ignores SIGPIPE and SIGXFSZ, so a closed pipe or a size limit is an ordinary write error. */
int program_main(const Program *program, int argc, char **argv);

/* Reads the arguments that follow the command's name into its targets and *call. Moves the operands
 * to the front of argv. */
MUST_CHECK Status options_parse(const Command *command, int argc, char **argv, Invocation *call,
                                Error *err);
