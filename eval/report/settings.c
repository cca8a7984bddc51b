#include "eval/report/settings.h"

#include <string.h>

#include "base/file.h"
#include "base/json.h"
#include "eval/report/html.h"
#include "eval/report/results.h"
#include "model/config.h"

static void set_text(json_t *settings, const char *key, const char *text) {
    json_t *name = json_text(key);
    json_object_set_new(settings, json_string_value(name), json_text(text));
    json_decref(name);
}

/* From the text, where `$width` still stands for its value, so that one change shows once. */
static Status add_config(json_t *settings, char *text, Error *err) {
    const char *section = "";
    for (char *line; (line = strsep(&text, "\n"));) {
        char *equals = strstr(line, " = ");
        if (*line == '[') {
            line[strcspn(line, "]")] = '\0';
            for (char *space; (space = strchr(line, ' '));) *space = '.';
            section = line + 1;
        } else if (equals) {
            Path key;
            TRY(path_format(&key, err, "%s.%.*s", section, (int)(equals - line), line));
            set_text(settings, key.text, equals + 3);
        }
    }
    return OK;
}

static Status read_config(const char *path, json_t *settings, Error *err) {
    Buffer text = {0};
    Status status = file_read_all(path, CONFIG_MAX_BYTES, &text, err);
    if (status == OK && text.size > 0) status = add_config(settings, text.data, err);
    buffer_free(&text);
    return status;
}

/* With its fingerprint, since a path may have held other games for another run. */
static void add_data(json_t *settings, const char *key, const json_t *sets) {
    Buffer text = {0};
    size_t i;
    const json_t *set;
    json_array_foreach(sets, i, set) {
        buffer_printf(&text, "%s%s (%.8s)", i ? ", " : "", result_text(set, "path"),
                      result_text(set, "fingerprint"));
        if (json_array_size(sets) > 1) buffer_printf(&text, ":%.3g", result_number(set, "share"));
    }
    set_text(settings, key, buffer_text(&text));
    buffer_free(&text);
}

/* The options that change what is learned, and that the config does not hold. */
static void add_options(json_t *settings, const json_t *command) {
    static const char *const names[] = {"--init-from", "--teacher", "--freeze"};
    for (size_t i = 0; i < json_array_size(command); i++) {
        const char *word = json_string_value(json_array_get(command, i));
        for (size_t k = 0; word && k < COUNT_OF(names); k++) {
            const size_t length = strcspn(word, "=");
            if (length != strlen(names[k]) || strncmp(word, names[k], length) != 0) continue;
            set_text(settings, names[k],
                     word[length] ? word + length + 1
                                  : json_string_value(json_array_get(command, i + 1)));
        }
    }
}

static Status read_provenance(const char *path, json_t *settings, Error *err) {
    json_t *provenance;
    TRY(json_read_file(path, 256 * MIB, &provenance, err));
    const json_t *start = json_array_get(json_object_get(provenance, "starts"), 0);
    set_text(settings, "train.seed", result_text(provenance, "seed"));
    add_data(settings, "--data", json_object_get(provenance, "data"));
    add_data(settings, "--val-data", json_object_get(provenance, "validation_data"));
    add_options(settings, json_object_get(start, "command"));
    set_text(settings, "version", result_text(provenance, "version"));
    json_decref(provenance);
    return OK;
}

Status settings_read(const char *dir, json_t *runs, Error *err) {
    json_t *settings = json_object();
    if (json_object_set_new_nocheck(runs, dir, settings) != 0) return error_no_memory(err);
    Path path;
    TRY(path_format(&path, err, "%s/resolved.ini", dir));
    if (path_exists(path.text)) TRY(read_config(path.text, settings, err));
    TRY(path_format(&path, err, "%s/provenance.json", dir));
    return path_exists(path.text) ? read_provenance(path.text, settings, err) : OK;
}

static void add_if_differs(json_t *differences, json_t *runs, const char *key) {
    json_t *values = json_array(), *settings;
    const char *dir;
    bool differs = false;
    json_object_foreach(runs, dir, settings) {
        json_t *value = json_object_get(settings, key);
        json_array_append(values, value ? value : json_null());
        differs |= !json_equal(value ? value : json_null(), json_array_get(values, 0));
    }
    if (differs) json_object_set(differences, key, values);
    json_decref(values);
}

json_t *settings_that_differ(json_t *runs) {
    json_t *differences = json_object(), *settings, *value;
    const char *dir, *key;
    json_object_foreach(runs, dir, settings) {
        json_object_foreach(settings, key, value) add_if_differs(differences, runs, key);
    }
    return differences;
}

void settings_write(Buffer *page, json_t *runs, json_t *differences) {
    if (json_object_size(runs) < 2) return;
    buffer_puts(page, "<h2>Settings that differ</h2>\n");
    if (json_object_size(differences) == 0) {
        buffer_puts(page, "<p>None.</p>\n");
        return;
    }
    const char *dir, *key;
    json_t *settings, *values;
    html_table_start(page, (const char *const[]){"Setting", NULL});
    json_object_foreach(runs, dir, settings) html_element(page, "th", dir);
    json_object_foreach(differences, key, values) {
        buffer_puts(page, "\n<tr>");
        html_element(page, "td", key);
        for (size_t i = 0; i < json_array_size(values); i++) {
            const char *text = json_string_value(json_array_get(values, i));
            html_element(page, "td", text ? text : "-");
        }
    }
    html_table_end(page);
}
