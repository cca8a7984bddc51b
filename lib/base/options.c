#include "base/options.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/buffer.h"
#include "base/cpu.h"
#include "base/option_list.h"
#include "base/own_input.h"
#include "base/parse.h"

typedef struct {
    CommandOptions options;
    bool seen[COMMAND_MAX_OPTIONS];
} Parse;

static bool is_output(const Option *option) {
    return option->is_output || strcmp(option->name, "out") == 0;
}

static bool takes(const Option *option, const char *value_names) {
    return option->kind == OPTION_KIND_TEXT && !is_output(option) && option->value_name &&
           fnmatch(value_names, option->value_name, FNM_EXTMATCH) == 0;
}

static bool names_input(const Option *option) {
    return takes(option, "@(FILE|DIR|RUN|NET|CONFIG|CMD|URL|FEN)*");
}

/* Sets *text to what a text option holds once it is given again. */
static Status repeat(const Option *option, const char **text, Error *err) {
    const char *before = *option->target.text;
    if (option->keeps_last || strcmp(before, *text) == 0) return OK;
    if (names_input(option) || takes(option, "@(MOVES|*,...)"))
        return error_set(err, ERR_USAGE, "--%s is given twice, as '%s' and '%s'; it takes one",
                         option->name, before, *text);
    if (!takes(option, "@(LIST|NODES)")) return OK;
    /* Like argv, the joined lists last as long as the process. */
    static char joined[16 * KIB];
    static size_t used;
    const size_t size = strlen(before) + strlen(*text) + sizeof ",";
    if (size > sizeof joined - used)
        return error_set(err, ERR_USAGE, "--%s is given too often; give one list", option->name);
    snprintf(joined + used, size, "%s,%s", before, *text);
    *text = joined + used;
    used += size;
    return OK;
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

static Status refuse_unknown(const Command *command, const CommandOptions *options,
                             const char *argument, Error *err) {
    const int length = (int)strcspn(argument, "="), dashes = (int)strspn(argument, "-");
    if (command->refuses_seed && length == 6 && strncmp(argument, "--seed", 6) == 0)
        return error_set(err, ERR_USAGE, "--seed is refused here: secrets must not be repeatable");
    for (int i = 0; i < options->count; i++) {
        const char *name = options->items[i]->name;
        if (text_is_near(argument + dashes, length - dashes, name))
            return error_set(err, ERR_USAGE, "unknown option %.*s; did you mean --%s?", length,
                             argument, name);
    }
    return error_set(err, ERR_USAGE, "unknown option %.*s", length, argument);
}

/* Reads the option at argv[*at], and moves *at onto its value if that is a separate argument. */
static Status read_option(const Command *command, Parse *parse, int argc, char **argv, int *at,
                          Error *err) {
    const char *value = NULL;
    const int index = options_find(&parse->options, argv[*at], &value);
    if (index < 0) return refuse_unknown(command, &parse->options, argv[*at], err);
    const Option *option = parse->options.items[index];
    if (option->kind == OPTION_KIND_FLAG && !option->target.flag)
        return error_set(err, ERR_USAGE, "--%s takes no value", option->name);
    if (!value && option->kind != OPTION_KIND_FLAG) {
        if (*at + 1 == argc || strncmp(argv[*at + 1], "--", 2) == 0)
            return error_set(err, ERR_USAGE, "--%s needs a value", option->name);
        value = argv[++*at];
    }
    if (parse->seen[index] && option->kind == OPTION_KIND_TEXT) TRY(repeat(option, &value, err));
    parse->seen[index] = true;
    if (option->given) *option->given = true;
    return error_prefix(err, store_value(option, value, err), "--%s", option->name);
}

static Status check_complete(const Command *command, const Parse *parse, const Invocation *call,
                             Error *err) {
    if (command->max_operands != OPERANDS_ANY && call->operand_count > command->max_operands)
        return error_set(err, ERR_USAGE, "unexpected argument '%s'",
                         call->operands[command->max_operands]);
    if (call->operand_count < command->min_operands)
        return error_set(err, ERR_USAGE, "too few arguments; expected %s", command->synopsis);
    for (int i = 0; i < parse->options.count; i++)
        if (parse->options.items[i]->required && !parse->seen[i])
            return error_set(err, ERR_USAGE, "--%s is required", parse->options.items[i]->name);
    return OK;
}

static Status check_output(const Command *command, const Parse *parse, const Invocation *call,
                           const Option *written, Error *err) {
    const char *output = *written->target.text;
    const bool is_run = written->value_name && strcmp(written->value_name, "RUN") == 0;
    const Discards discards = !call->force ? DISCARDS_NOTHING
                              : is_run     ? DISCARDS_CHECKPOINTS
                                           : DISCARDS_SHARDS;
    for (int i = 0; i < call->operand_count && !command->may_replace_operand; i++)
        TRY(refuse_own_input(output, call->operands[i], discards, err));
    for (int i = 0; i < parse->options.count; i++) {
        const Option *option = parse->options.items[i];
        /* Another output may be a folder that the command resumes from. */
        if (option != written && (names_input(option) || is_output(option)) && *option->target.text)
            TRY(refuse_own_input(output, *option->target.text, discards, err));
        for (size_t k = 0; option->kind == OPTION_KIND_LIST && k < option->target.list->count; k++)
            TRY(refuse_own_input(output, option->target.list->items[k], discards, err));
    }
    return OK;
}

static Status check_outputs(const Command *command, const Parse *parse, const Invocation *call,
                            Error *err) {
    for (int i = 0; i < parse->options.count; i++) {
        const Option *option = parse->options.items[i];
        if (parse->seen[i] && is_output(option))
            TRY(check_output(command, parse, call, option, err));
    }
    return OK;
}

Status options_parse(const Command *command, int argc, char **argv, Invocation *call, Error *err) {
    Parse parse = {0};
    options_list(command, &parse.options);
    int operand_count = 0;
    bool options_ended = false;
    for (int at = 0; at < argc; at++) {
        const char *argument = argv[at];
        if (options_ended || argument[0] != '-' || argument[1] == '\0')
            argv[operand_count++] = argv[at];
        else if (strcmp(argument, "--") == 0)
            options_ended = true;
        else
            TRY(read_option(command, &parse, argc, argv, &at, err));
    }
    *call = parse.options.call;
    call->operands = argv;
    call->operand_count = operand_count;
    call->threads = call->threads_given ? (int)parse.options.threads : cpu_count();
    TRY(check_complete(command, &parse, call, err));
    return check_outputs(command, &parse, call, err);
}
