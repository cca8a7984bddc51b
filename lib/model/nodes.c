#include "model/nodes.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "model/ops.h"

enum { MAX_BLOCK_DEPTH = 8, MAX_REPEAT = 256 };

/* One run through [net] or a block. */
typedef struct NodeScope {
    Builder *builder;
    const ConfigSection *section;
    const char *prefix; /* Of its nodes' names: "tower.3." */
    Symbols *symbols;
    NodeId previous; /* What a line with no inputs takes. */
    const Constants *constants;
    const struct NodeScope *caller;
} NodeScope;

Status symbols_add(Symbols *symbols, const char *name, NodeId node, Error *err) {
    TRY(array_reserve(&symbols->items, &symbols->capacity, symbols->count + 1, sizeof(Symbol),
                      err));
    symbols->items[symbols->count++] = (Symbol){name, node};
    return OK;
}

NodeId symbols_find(const Symbols *symbols, const char *name) {
    for (size_t i = 0; i < symbols->count; i++)
        if (strcmp(symbols->items[i].name, name) == 0) return symbols->items[i].node;
    return 0;
}

/* Whether a later line needs this one. Lines are visited from the later one upwards, which finds
 * every cycle that has a single reference to a line below. */
static bool needs_line(const NodeScope *scope, const ConfigEntry *later, const ConfigEntry *line) {
    bool needed[CONFIG_MAX_ENTRIES] = {false};
    const ConfigEntry *first = scope->section->entries;
    needed[later - first] = true;
    for (const ConfigEntry *entry = later; entry > line; entry--) {
        NodeCall call;
        if (!needed[entry - first] || call_parse(entry, &scope->builder->pool, &call, NULL) != OK)
            continue;
        if (call.input_count == 0 && strcmp(call.op, "parameter") != 0)
            needed[entry - first - 1] = true;
        for (int i = 0; i < call.input_count; i++) {
            const ConfigEntry *input = config_entry(scope->section, call.inputs[i]);
            if (input) needed[input - first] = true;
        }
    }
    return needed[line - first];
}

static Status refuse_input(const NodeScope *scope, const ConfigEntry *line, const char *name,
                           Error *err) {
    const ConfigEntry *later = config_entry(scope->section, name);
    if (!later)
        return error_set(err, ERR_FORMAT, "%s: '%s' uses '%s', but [%s] has no such node or input",
                         line->place, line->key, name, scope->section->name);
    if (needs_line(scope, later, config_entry(scope->section, line->key)))
        return error_set(err, ERR_FORMAT, "%s: a cycle: '%s' uses '%s', which needs '%s'",
                         line->place, line->key, name, line->key);
    return error_set(err, ERR_FORMAT, "%s: '%s' uses '%s', which comes later, at %s; move it up",
                     line->place, line->key, name, later->place);
}

/* Returns how many there are through *count, which is at least 1 if `wanted`. */
static Status resolve_inputs(const NodeScope *scope, const ConfigEntry *line, const NodeCall *call,
                             bool wanted, NodeId *inputs, int *count, Error *err) {
    *count = call->input_count;
    for (int i = 0; i < call->input_count; i++) {
        inputs[i] = symbols_find(scope->symbols, call->inputs[i]);
        if (!inputs[i]) return refuse_input(scope, line, call->inputs[i], err);
    }
    if (*count == 0 && wanted) inputs[(*count)++] = scope->previous;
    return OK;
}

static Status refuse_input_count(const ConfigEntry *line, const NodeCall *call, const ConfigOp *op,
                                 Error *err) {
    if (op->min_inputs == op->max_inputs)
        return error_set(err, ERR_FORMAT, "%s: %s takes %d input%s, not %d", line->place, call->op,
                         op->min_inputs, op->min_inputs == 1 ? "" : "s", call->input_count);
    return error_set(err, ERR_FORMAT, "%s: %s takes %d to %d inputs, not %d", line->place, call->op,
                     op->min_inputs, op->max_inputs, call->input_count);
}

static ConfigSection arguments_of(const ConfigEntry *line, const NodeCall *call) {
    return (ConfigSection){call->op, line->place, call->arguments, call->argument_count};
}

static Status build_op(const NodeScope *scope, const ConfigEntry *line, const NodeCall *call,
                       const ConfigOp *op, NodeId *out, Error *err) {
    Builder *builder = scope->builder;
    NodeSpec spec = {.op = op->kind};
    spec.name = text_pool_printf(&builder->pool, "%s%s", scope->prefix, line->key);
    int count = 0;
    TRY(resolve_inputs(scope, line, call, op->min_inputs > 0, spec.in, &count, err));
    if (count < op->min_inputs || count > op->max_inputs)
        return refuse_input_count(line, call, op, err);
    if (op->kind == OP_ACTIVATION) activation_from_name(call->op, &spec.activation);

    const ConfigSection arguments = arguments_of(line, call);
    ConfigReader r = {.section = &arguments, .err = err};
    if (op->read) op->read(&r, builder, &spec);
    TRY(config_finish(&r));
    return builder_add(builder, &spec, line->place, out, err);
}

static Status build_section(NodeScope *scope, Error *err);

/* inputs[0] becomes the block's result. */
static Status build_block_once(NodeScope scope, NodeId *inputs, int count, Error *err) {
    static const char *const input_names[NODE_MAX_INPUTS] = {"input", "input2", "input3", "input4"};
    Symbols symbols = {0};
    scope.symbols = &symbols;
    scope.previous = inputs[0];
    Status status = OK;
    for (int i = 0; i < count && i < NODE_MAX_INPUTS && status == OK; i++)
        status = symbols_add(&symbols, input_names[i], inputs[i], err);
    if (status == OK) status = build_section(&scope, err);
    inputs[0] = scope.previous;
    free(symbols.items);
    return status;
}

static Status check_nesting(const NodeScope *scope, const ConfigEntry *line,
                            const ConfigSection *block, Error *err) {
    for (int depth = 0; scope; scope = scope->caller, depth++) {
        if (scope->section == block)
            return error_set(err, ERR_FORMAT, "%s: a cycle: [%s] uses itself", line->place,
                             block->name);
        if (depth == MAX_BLOCK_DEPTH)
            return error_set(err, ERR_LIMIT, "%s: blocks nest at most %d deep", line->place,
                             MAX_BLOCK_DEPTH);
    }
    return OK;
}

static Status build_block(const NodeScope *scope, const ConfigEntry *line, const NodeCall *call,
                          const ConfigSection *block, NodeId *out, Error *err) {
    TRY(check_nesting(scope, line, block, err));
    NodeId inputs[NODE_MAX_INPUTS] = {0};
    int count = 0;
    TRY(resolve_inputs(scope, line, call, true, inputs, &count, err));
    const ConfigSection arguments = arguments_of(line, call);
    ConfigReader r = {.section = &arguments, .err = err};
    const int repeat = (int)config_int(&r, "repeat", 1, 1, MAX_REPEAT);
    TRY(r.status);

    bool used[CALL_MAX_ARGUMENTS] = {false};
    const Constants constants = {call->arguments, call->argument_count, used, scope->constants};
    NodeScope inner = {scope->builder, block, .constants = &constants, .caller = scope};
    TextPool *pool = &scope->builder->pool;
    for (int i = 0; i < repeat; i++) {
        inner.prefix = config_has(&r, "repeat")
                           ? text_pool_printf(pool, "%s%s.%d.", scope->prefix, line->key, i)
                           : text_pool_printf(pool, "%s%s.", scope->prefix, line->key);
        TRY(build_block_once(inner, inputs, count, err));
    }
    for (size_t i = 0; i < call->argument_count; i++)
        if (!used[i] && strcmp(call->arguments[i].key, "repeat") != 0)
            return error_set(err, ERR_FORMAT, "%s: nothing in [%s] uses $%s", line->place,
                             block->name, call->arguments[i].key);
    *out = inputs[0];
    return OK;
}

static Status refuse_op(const ConfigEntry *line, const char *name, Error *err) {
    Buffer list = {0};
    config_op_list(&list);
    error_set(err, ERR_FORMAT, "%s: unknown op '%s'; use a [block] or%s", line->place, name,
              buffer_text(&list));
    buffer_free(&list);
    return ERR_FORMAT;
}

static Status build_line(const NodeScope *scope, ConfigEntry line, NodeId *out, Error *err) {
    Builder *builder = scope->builder;
    if (symbols_find(scope->symbols, line.key))
        return error_set(err, ERR_FORMAT, "%s: '%s' already names an input", line.place, line.key);
    NodeCall call;
    TRY(config_substitute(&line, scope->constants, &builder->pool, err));
    TRY(call_parse(&line, &builder->pool, &call, err));
    /* Blocks come first, so that a new op cannot change what an existing config means. */
    const ConfigSection *block =
        config_section(builder->config, text_pool_printf(&builder->pool, "block %s", call.op));
    if (block) return build_block(scope, &line, &call, block, out, err);
    const ConfigOp *op = config_op_find(call.op);
    return op ? build_op(scope, &line, &call, op, out, err) : refuse_op(&line, call.op, err);
}

static Status build_section(NodeScope *scope, Error *err) {
    const ConfigSection *section = scope->section;
    if (section->count == 0)
        return error_set(err, ERR_FORMAT, "%s: [%s] has no nodes", section->place, section->name);
    for (size_t i = 0; i < section->count; i++) {
        NodeId node = 0;
        TRY(build_line(scope, section->entries[i], &node, err));
        TRY(symbols_add(scope->symbols, section->entries[i].key, node, err));
        scope->previous = node;
    }
    return OK;
}

Status nodes_build(Builder *builder, Symbols *symbols, Error *err) {
    const ConfigSection *net = config_section(builder->config, "net");
    if (!net)
        return error_set(err, ERR_FORMAT, "%s: [net] is missing", config_origin(builder->config));
    const ConfigSection *defines = config_section(builder->config, "define");
    const Constants constants = {.entries = defines ? defines->entries : NULL,
                                 .count = defines ? defines->count : 0};
    NodeScope scope = {builder, net, "", symbols, symbols->items[0].node, &constants, NULL};
    return build_section(&scope, err);
}
