#include "base/option_list.h"

#include <assert.h>
#include <string.h>

static void add_table(const Command *command, const Option *table, CommandOptions *out) {
    for (; table && table->name; table++) {
        bool is_hidden = command->refuses_seed && strcmp(table->name, "seed") == 0;
        for (int i = 0; i < out->count; i++)
            is_hidden |= strcmp(out->items[i]->name, table->name) == 0;
        assert(out->count < COMMAND_MAX_OPTIONS);
        if (!is_hidden) out->items[out->count++] = table;
    }
}

void options_list(const Command *command, CommandOptions *out) {
    Invocation *call = &out->call;
    *out = (CommandOptions){
        .call = {.seed = 1},
        .common = {
            {"threads", 0, "N", "Threads to use", OPTION_INT(&out->threads, 1, THREADS_MAX),
             .given = &call->threads_given},
            {"seed", 0, "N", "Seed for every random choice (default 1)", OPTION_UINT(&call->seed),
             .given = &call->seed_given},
            {"json", 0, NULL, "Print the result as one JSON object", OPTION_FLAG(&call->json)},
            {"force", 0, NULL, "Replace existing output", OPTION_FLAG(&call->force)},
            {"help", 'h', NULL, "Show this text", OPTION_FLAG(NULL)},
            {"version", 0, NULL, "Show the version", OPTION_FLAG(NULL)},
        }};
    add_table(command, command->options, out);
    add_table(command, command->shared_options, out);
    add_table(command, out->common, out);
}

int options_find(const CommandOptions *options, const char *argument, const char **attached) {
    *attached = NULL;
    if (argument[0] != '-' || argument[1] == '\0') return -1;
    const bool is_long = argument[1] == '-';
    const size_t length = is_long ? strcspn(argument + 2, "=") : 1;
    const char *rest = argument + (is_long ? 2 : 1) + length;
    *attached = *rest == '=' ? rest + 1 : *rest ? rest : NULL;
    for (int i = 0; i < options->count; i++) {
        const Option *option = options->items[i];
        if (is_long ? strlen(option->name) == length && !strncmp(option->name, argument + 2, length)
                    : option->letter == argument[1])
            return i;
    }
    return -1;
}
