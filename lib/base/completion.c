/* completion.c: what a shell may offer for a half-typed command line. Declared in help.h. */
#include <string.h>

#include "base/help.h"

static void offer(FILE *out, const char *dashes, const char *word, size_t length,
                  const char *typed) {
    char whole[128];
    snprintf(whole, sizeof whole, "%s%.*s", dashes, (int)length, word);
    if (strncmp(whole, typed, strlen(typed)) == 0) fprintf(out, "%s\n", whole);
}

/* The first word of each command, or the second word of those in the group. */
static void offer_commands(FILE *out, const Program *program, const char *group,
                           const char *typed) {
    const size_t skip = group ? strlen(group) + 1 : 0;
    for (const Command *const *c = program->commands; *c; c++) {
        const char *name = (*c)->name;
        if (!name || (group && (strncmp(name, group, skip - 1) != 0 || name[skip - 1] != ' ')))
            continue;
        offer(out, "", name + skip, strcspn(name + skip, " "), typed);
    }
}

static const Option *option_spelled(const CommandOptions *options, const char *word) {
    for (int i = 0; word[0] == '-' && i < options->count; i++) {
        const Option *o = options->items[i];
        if (word[1] == '-' ? strcmp(word + 2, o->name) == 0
                           : o->letter && word[1] == o->letter && !word[2])
            return o;
    }
    return NULL;
}

static void offer_values(FILE *out, const Option *option, const char *typed) {
    if (option->kind == OPTION_KIND_TEXT || option->kind == OPTION_KIND_LIST)
        fputs(COMPLETE_FILES "\n", out);
    if (option->kind != OPTION_KIND_CHOICE) return;
    for (const char *const *word = option->choices; *word; word++)
        offer(out, "", *word, strlen(*word), typed);
}

void help_print_completions(FILE *out, const Program *program, const Command *command, int count,
                            char **words) {
    const char *typed = words[count - 1];
    if (count == 1 || (count == 2 && !command))
        offer_commands(out, program, count == 2 ? words[0] : NULL, typed);
    if (!command) return;
    CommandOptions options;
    help_list_options(command, &options);
    const Option *before = count > 1 ? option_spelled(&options, words[count - 2]) : NULL;
    if (before && before->kind != OPTION_KIND_FLAG) {
        offer_values(out, before, typed);
    } else if (*typed == '-') {
        for (int i = 0; i < options.count; i++)
            offer(out, "--", options.items[i]->name, strlen(options.items[i]->name), typed);
    } else if (command->max_operands != 0) {
        fputs(COMPLETE_FILES "\n", out);
    }
}
