/* completion.c: what a shell may offer for a half-typed command line. Declared in help.h. */
#include <string.h>

#include "base/help.h"
#include "base/option_list.h"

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
    options_list(command, &options);
    const char *attached = NULL;
    const int before = count > 1 ? options_find(&options, words[count - 2], &attached) : -1;
    if (before >= 0 && !attached && options.items[before]->kind != OPTION_KIND_FLAG) {
        offer_values(out, options.items[before], typed);
    } else if (*typed == '-') {
        for (int i = 0; i < options.count; i++)
            offer(out, "--", options.items[i]->name, strlen(options.items[i]->name), typed);
    } else if (command->max_operands != 0) {
        fputs(COMPLETE_FILES "\n", out);
    }
}
