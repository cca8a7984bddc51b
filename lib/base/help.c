#include "base/help.h"

#include <string.h>

#include "base/buffer.h"

enum { HELP_COLUMN = 28, PAGE_COLUMNS = 100 };

/* Prints the term, then the text wrapped in a second column. */
static void print_entry(FILE *out, const char *term, const char *text) {
    int column = fprintf(out, "  %s", term);
    for (bool first = true; *text; first = false) {
        const int length = (int)strcspn(text, " ");
        if (first ? column > HELP_COLUMN - 2 : column + 1 + length > PAGE_COLUMNS) {
            fputc('\n', out);
            column = 0;
        }
        column += fprintf(out, "%*s%.*s", MAX(HELP_COLUMN - column, 1), "", length, text);
        text += length + strspn(text + length, " ");
    }
    fputc('\n', out);
}

static void print_option(FILE *out, const Option *option) {
    Buffer term = {0};
    if (option->letter) buffer_printf(&term, "-%c, ", option->letter);
    buffer_printf(&term, "--%s", option->name);
    if (option->kind == OPTION_KIND_CHOICE)
        for (const char *const *word = option->choices; *word; word++)
            buffer_printf(&term, "%c%s", word == option->choices ? ' ' : '|', *word);
    else if (option->value_name)
        buffer_printf(&term, " %s", option->value_name);
    print_entry(out, buffer_text(&term), option->help);
    buffer_free(&term);
}

static bool table_has(const Option *table, const char *name) {
    for (; table && table->name; table++)
        if (strcmp(table->name, name) == 0) return true;
    return false;
}

static void print_options(FILE *out, const Command *command) {
    fputs("\nOptions:\n", out);
    for (const Option *o = command->options; o && o->name; o++) print_option(out, o);
    for (const Option *o = command->shared_options; o && o->name; o++) print_option(out, o);
    Invocation unused_call;
    int64_t unused_threads = 0;
    Option common[COMMON_OPTION_COUNT + 1];
    options_common(&unused_call, &unused_threads, common);
    for (const Option *o = common; o->name; o++) {
        if (table_has(command->options, o->name) || table_has(command->shared_options, o->name))
            continue;
        if (!command->refuses_seed || strcmp(o->name, "seed") != 0) print_option(out, o);
    }
    print_entry(out, "-h, --help", "Show this text");
    print_entry(out, "--version", "Show the version");
}

static void print_commands(FILE *out, const Program *program, const char *prefix) {
    bool any = false;
    for (const Command *const *c = program->commands; *c; c++) {
        if (!(*c)->name || strncmp((*c)->name, prefix, strlen(prefix)) != 0) continue;
        if (!any) fprintf(out, "\nCommands (%s COMMAND --help says more):\n", program->name);
        any = true;
        print_entry(out, (*c)->name, (*c)->summary);
    }
}

static void print_example(FILE *out, const char *lines) {
    fputs("\nExample:\n", out);
    while (*lines) {
        const int length = (int)strcspn(lines, "\n");
        fprintf(out, "  %.*s\n", length, lines);
        lines += length + (lines[length] == '\n');
    }
}

void help_print_command(FILE *out, const Program *program, const Command *command) {
    fprintf(out, "Usage: %s", program->name);
    if (command->name) fprintf(out, " %s", command->name);
    if (command->synopsis && *command->synopsis) fprintf(out, " %s", command->synopsis);
    fprintf(out, " [OPTION...]\n\n%s\n", command->summary);
    if (command->details) fprintf(out, "\n%s\n", command->details);
    print_options(out, command);
    if (!command->name) print_commands(out, program, "");
    if (command->example) print_example(out, command->example);
}

void help_print_overview(FILE *out, const Program *program, const char *prefix) {
    fprintf(out, "Usage: %s COMMAND [OPTION...]\n\n%s\n", program->name, program->summary);
    print_commands(out, program, prefix);
    for (const Command *const *c = program->commands; *c; c++) {
        if (!(*c)->name || strncmp((*c)->name, prefix, strlen(prefix)) != 0 || !(*c)->example)
            continue;
        print_example(out, (*c)->example);
        break;
    }
}
