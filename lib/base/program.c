/* program.c: from argv to an exit code. Declared in options.h. */
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/help.h"
#include "base/helper.h"
#include "base/log.h"
#include "base/options.h"
#include "base/version.h"

enum { EXIT_FAILED = 1, EXIT_USAGE = 2 };

/* How many arguments spell the name, or 0 if they do not. */
static int words_matched(const char *name, int argc, char **argv) {
    for (int word = 0; word < argc; word++) {
        const size_t length = strcspn(name, " ");
        if (strlen(argv[word]) != length || strncmp(argv[word], name, length) != 0) return 0;
        if (name[length] == '\0') return word + 1;
        name += length + 1;
    }
    return 0;
}

/* Whether the word is the first of a two-word command, as "fhe" is. */
static bool names_group(const Program *program, const char *word) {
    const size_t length = strlen(word);
    for (const Command *const *c = program->commands; *c; c++)
        if ((*c)->name && strncmp((*c)->name, word, length) == 0 && (*c)->name[length] == ' ')
            return true;
    return false;
}

static const Command *find_command(const Program *program, int argc, char **argv, int *words) {
    const Command *unnamed = NULL;
    for (const Command *const *c = program->commands; *c; c++) {
        if (!(*c)->name) unnamed = *c;
        *words = (*c)->name ? words_matched((*c)->name, argc, argv) : 0;
        if (*words > 0) return *c;
    }
    return argc > 0 && names_group(program, argv[0]) ? NULL : unnamed;
}

static bool has_argument(int argc, char **argv, const char *wanted) {
    for (int i = 0; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (strcmp(argv[i], wanted) == 0) return true;
    return false;
}

static int report_failure(const Program *program, const Command *command, Status status,
                          const Error *err) {
    log_error("%s", err->message);
    if (status != ERR_USAGE) return EXIT_FAILED;
    const char *name = command ? command->name : NULL;
    log_info("Try '%s%s%s --help'.", program->name, name ? " " : "", name ? name : "");
    return EXIT_USAGE;
}

static Status run_without_command(const Program *program, int argc, char **argv, bool wants_help,
                                  Error *err) {
    const bool in_group = argc > 0 && names_group(program, argv[0]);
    const int at = in_group ? 1 : 0;
    if (!wants_help && at < argc && argv[at][0] != '-')
        return error_set(err, ERR_USAGE, "unknown command '%s'", argv[at]);
    help_print_overview(wants_help ? stdout : stderr, program, in_group ? argv[0] : "");
    return wants_help ? OK : error_set(err, ERR_USAGE, "name a command");
}

static Status complete(const Program *program, int argc, char **argv, Error *err) {
    int words;
    const Command *command = find_command(program, argc - 2, argv + 1, &words);
    if (command && command->helper) return helper_exec(program, command, argv, err);
    help_print_completions(stdout, program, command, argc - 1, argv + 1);
    return OK;
}

int program_main(const Program *program, int argc, char **argv) {
    log_set_program(program->name);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    argc--, argv++;
    int words = 0;
    const Command *command = find_command(program, argc, argv, &words);
    const bool wants_help = has_argument(argc, argv, "--help") || has_argument(argc, argv, "-h");

    Error err = {"failed"};
    Invocation call = {0};
    Status status = OK;
    if (argc > 1 && strcmp(argv[0], "--complete") == 0) {
        status = complete(program, argc, argv, &err);
    } else if (argc == 1 && strcmp(argv[0], "--manual") == 0) {
        help_print_manual(stdout, program);
    } else if (argc == 1 && strcmp(argv[0], HELPER_MANUAL_PART) == 0) {
        help_print_manual_part(stdout, program);
    } else if (argc == 1 && strcmp(argv[0], HELPER_LIST_PART) == 0) {
        help_print_list_part(stdout, program, "");
    } else if (has_argument(argc, argv, "--version")) {
        printf("%s %s\n", program->name, PLYKILN_VERSION);
    } else if (!command) {
        status = run_without_command(program, argc, argv, wants_help, &err);
    } else if (command->helper) {
        status = helper_exec(program, command, argv, &err);
    } else if (wants_help) {
        help_print_command(stdout, program, command);
    } else {
        status = options_parse(command, argc - words, argv + words, &call, &err);
        if (status == OK) status = command->run(&call, &err);
    }
    if (status == OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = error_errno(&err, "standard output: cannot write");
    return status == OK ? call.exit_code : report_failure(program, command, status, &err);
}
