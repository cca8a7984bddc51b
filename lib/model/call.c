#include "model/call.h"

#include <string.h>

static Status add_argument(NodeCall *call, ConfigEntry argument, Error *err) {
    if (!config_is_name(argument.key) || *argument.value == '\0' || strchr(argument.value, '='))
        return error_set(err, ERR_FORMAT, "expected name=value, and commas between arguments");
    for (size_t i = 0; i < call->argument_count; i++)
        if (strcmp(call->arguments[i].key, argument.key) == 0)
            return error_set(err, ERR_FORMAT, "'%s' is given twice", argument.key);
    if (call->argument_count == CALL_MAX_ARGUMENTS)
        return error_set(err, ERR_LIMIT, "more than %d arguments", CALL_MAX_ARGUMENTS);
    call->arguments[call->argument_count++] = argument;
    return OK;
}

static Status add_input(NodeCall *call, const char *name, Error *err) {
    if (!config_is_name(name)) return error_set(err, ERR_FORMAT, "'%s' is not a node's name", name);
    if (call->input_count == NODE_MAX_INPUTS)
        return error_set(err, ERR_LIMIT, "more than %d inputs", NODE_MAX_INPUTS);
    call->inputs[call->input_count++] = name;
    return OK;
}

static Status parse(const ConfigEntry *line, TextPool *pool, NodeCall *call, Error *err) {
    const char *open = strchr(line->value, '('), *close = strchr(line->value, ')');
    if (open && strchr(open + 1, '('))
        return error_set(err, ERR_FORMAT, "calls do not nest; give each node a line and a name");
    if (!open || !close || close < open || close[1] != '\0')
        return error_set(err, ERR_FORMAT, "expected '%s = op(input, argument=value)'", line->key);
    *call = (NodeCall){.op = text_pool_trimmed(pool, line->value, open)};
    if (open + 1 + strspn(open + 1, " ") == close) return OK;
    for (const char *start = open + 1, *end; start <= close; start = end + 1) {
        end = start + strcspn(start, ",)");
        const char *equals = memchr(start, '=', (size_t)(end - start));
        const char *name = text_pool_trimmed(pool, start, equals ? equals : end);
        if (equals) {
            const char *value = text_pool_trimmed(pool, equals + 1, end);
            TRY(add_argument(call, (ConfigEntry){name, value, line->place}, err));
        } else {
            TRY(add_input(call, name, err));
        }
    }
    return OK;
}

Status call_parse(const ConfigEntry *line, TextPool *pool, NodeCall *call, Error *err) {
    const Status status = parse(line, pool, call, err);
    TRY(text_pool_status(pool, err));
    return error_prefix(err, status, "%s", line->place);
}
