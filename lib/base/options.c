#include "base/options.h"

#include <assert.h>
#include <string.h>

#include "base/buffer.h"
#include "base/cpu.h"
#include "base/parse.h"

enum { MAX_OPTIONS = 128 };

/* A command's tables as one list. Its own options come first, so they can redefine a common one. */
typedef struct {
    const Option *options[MAX_OPTIONS];
    bool seen[MAX_OPTIONS];
    int count;
} OptionSet;

void options_common(Invocation *call, int64_t *threads, Option table[COMMON_OPTION_COUNT + 1]) {
    const Option common[COMMON_OPTION_COUNT + 1] = {
        {"threads", 0, "N", "Threads to use", OPTION_INT(threads, 1, THREADS_MAX),
         .given = &call->threads_given},
        {"seed", 0, "N", "Seed for whatever is left to chance (default 1)",
         OPTION_UINT(&call->seed), .given = &call->seed_given},
        {"json", 0, NULL, "Print the result as one JSON object", OPTION_FLAG(&call->json)},
        {"force", 0, NULL, "Replace existing output", OPTION_FLAG(&call->force)},
        {0},
    };
    memcpy(table, common, sizeof common);
}

static void add_table(OptionSet *set, const Option *table) {
    for (; table && table->name; table++) {
        assert(set->count < MAX_OPTIONS);
        set->options[set->count++] = table;
    }
}

static Status refuse_choice(const Option *option, const char *text, Error *err) {
    Buffer words = {0};
    for (const char *const *word = option->choices; *word; word++)
        buffer_printf(&words, "%s%s", word == option->choices ? "" : ", ", *word);
    error_set(err, ERR_USAGE, "'%s' is not one of %s", text, buffer_text(&words));
    buffer_free(&words);
    return ERR_USAGE;
}

static Status store_integer(const Option *option, const char *text, Error *err) {
    int64_t value = 0;
    if (!parse_i64(text, &value) || (double)value < option->min || (double)value > option->max)
        return error_set(err, ERR_USAGE, "'%s' is not a whole number from %.0f to %.0f", text,
                         option->min, option->max);
    *option->target.integer = value;
    return OK;
}

static Status store_real(const Option *option, const char *text, Error *err) {
    double value = 0;
    if (!parse_double(text, &value) || value < option->min || value > option->max)
        return error_set(err, ERR_USAGE, "'%s' is not a number from %g to %g", text, option->min,
                         option->max);
    *option->target.real = value;
    return OK;
}

/* text is NULL only for a flag. */
static Status store_value(const Option *option, const char *text, Error *err) {
    if (!text) {
        *option->target.flag = true;
        return OK;
    }
    switch (option->kind) {
    case OPTION_KIND_FLAG:
        if (parse_bool(text, option->target.flag)) return OK;
        return error_set(err, ERR_USAGE, "takes no value, or true or false, not '%s'", text);
    case OPTION_KIND_TEXT: *option->target.text = text; return OK;
    case OPTION_KIND_INT: return store_integer(option, text, err);
    case OPTION_KIND_UINT:
        if (parse_u64(text, option->target.unsigned_integer)) return OK;
        return error_set(err, ERR_USAGE, "'%s' is not a whole number from 0 to 2^64-1", text);
    case OPTION_KIND_REAL: return store_real(option, text, err);
    case OPTION_KIND_DURATION:
        if (parse_duration(text, option->target.real)) return OK;
        return error_set(err, ERR_USAGE, "'%s' is not a time such as 90s, 15m, 2h or 1:30:00",
                         text);
    case OPTION_KIND_CHOICE:
        if (parse_choice(text, option->choices) < 0) return refuse_choice(option, text, err);
        *option->target.choice = parse_choice(text, option->choices);
        return OK;
    case OPTION_KIND_LIST:
        if (option->target.list->count == OPTION_LIST_CAP)
            return error_set(err, ERR_USAGE, "given more than %d times", OPTION_LIST_CAP);
        option->target.list->items[option->target.list->count++] = text;
        return OK;
    }
    return OK;
}

/* Returns the option's index, or -1. *attached is the value in "--name=value" or "-ovalue". */
static int find_option(const OptionSet *set, const char *argument, const char **attached) {
    const bool is_long = argument[1] == '-';
    const size_t length = is_long ? strcspn(argument + 2, "=") : 1;
    const char *rest = argument + (is_long ? 2 : 1) + length;
    *attached = *rest == '=' ? rest + 1 : *rest ? rest : NULL;
    for (int i = 0; i < set->count; i++) {
        const Option *option = set->options[i];
        if (is_long ? strlen(option->name) == length && !strncmp(option->name, argument + 2, length)
                    : option->letter == argument[1])
            return i;
    }
    return -1;
}

static Status refuse_unknown(const OptionSet *set, const char *argument, Error *err) {
    const int length = (int)strcspn(argument, "=");
    for (int i = 0; i < set->count; i++) {
        const char *name = set->options[i]->name;
        if (text_is_near(argument + strspn(argument, "-"), length - (int)strspn(argument, "-"),
                         name))
            return error_set(err, ERR_USAGE, "unknown option %.*s; did you mean --%s?", length,
                             argument, name);
    }
    return error_set(err, ERR_USAGE, "unknown option %.*s", length, argument);
}

/* Reads the option at argv[*at], and moves *at onto its value if that is a separate argument. */
static Status read_option(OptionSet *set, int argc, char **argv, int *at, Error *err) {
    const char *value = NULL;
    const int index = find_option(set, argv[*at], &value);
    if (index < 0) return refuse_unknown(set, argv[*at], err);
    const Option *option = set->options[index];
    if (!value && option->kind != OPTION_KIND_FLAG) {
        if (*at + 1 == argc || strncmp(argv[*at + 1], "--", 2) == 0)
            return error_set(err, ERR_USAGE, "--%s needs a value", option->name);
        value = argv[++*at];
    }
    set->seen[index] = true;
    if (option->given) *option->given = true;
    return error_prefix(err, store_value(option, value, err), "--%s", option->name);
}

static Status check_complete(const Command *command, const OptionSet *set, const Invocation *call,
                             Error *err) {
    if (command->max_operands != OPERANDS_ANY && call->operand_count > command->max_operands)
        return error_set(err, ERR_USAGE, "unexpected argument '%s'",
                         call->operands[command->max_operands]);
    if (call->operand_count < command->min_operands)
        return error_set(err, ERR_USAGE, "too few arguments; expected %s", command->synopsis);
    for (int i = 0; i < set->count; i++)
        if (set->options[i]->required && !set->seen[i])
            return error_set(err, ERR_USAGE, "--%s is required", set->options[i]->name);
    if (command->refuses_seed && call->seed_given)
        return error_set(err, ERR_USAGE, "--seed is refused here: secrets must not be repeatable");
    return OK;
}

Status options_parse(const Command *command, int argc, char **argv, Invocation *call, Error *err) {
    *call = (Invocation){.operands = argv, .seed = 1};
    int64_t threads = cpu_count();
    Option common[COMMON_OPTION_COUNT + 1];
    options_common(call, &threads, common);
    OptionSet set = {0};
    add_table(&set, command->options);
    add_table(&set, command->shared_options);
    add_table(&set, common);

    bool options_ended = false;
    for (int at = 0; at < argc; at++) {
        const char *argument = argv[at];
        if (options_ended || argument[0] != '-' || argument[1] == '\0')
            argv[call->operand_count++] = argv[at];
        else if (strcmp(argument, "--") == 0)
            options_ended = true;
        else
            TRY(read_option(&set, argc, argv, &at, err));
    }
    call->threads = (int)threads;
    return check_complete(command, &set, call, err);
}
