#include "model/encoders/encoder.h"

#include <assert.h>
#include <string.h>

static const InputKind *const kinds[] = {&input_planes, &input_signed_planes, &input_tokens,
                                         &input_features, &input_sparse};
static_assert(COUNT_OF(kinds) < ENCODER_MAX_INPUTS, "an encoder may use every kind, and buckets");

static int group_size(const Encoder *encoder, const InputGroup *group) {
    return group->size * (group->needs & NEEDS_HISTORY ? encoder->history_boards : 1);
}

static void read_input(Encoder *encoder, const InputKind *kind, ConfigReader *r) {
    const char *names[ENCODER_MAX_GROUPS + 1] = {NULL};
    assert(kind->group_count <= ENCODER_MAX_GROUPS);
    for (size_t i = 0; i < kind->group_count; i++) names[i] = kind->groups[i].name;
    EncoderInput input = {.kind = kind};
    input.group_count = config_choices(r, kind->key, names, input.groups);
    for (int i = 0; i < input.group_count; i++) {
        input.size += group_size(encoder, &kind->groups[input.groups[i]]);
        encoder->reads_board |= kind != &input_sparse;
        encoder->needs |= kind->groups[input.groups[i]].needs;
    }
    if (input.group_count > 0) encoder->inputs[encoder->input_count++] = input;
}

static Status add_levels(EncoderInput *input, Builder *builder, const char *place, Error *err) {
    bool wanted = false;
    for (int g = 0; g < input->group_count; g++)
        wanted |= input->kind->groups[input->groups[g]].level != NULL;
    if (!wanted) return OK;
    const NodeSpec spec = {
        .op = OP_INPUT,
        .name = text_pool_printf(&builder->pool, "%s:levels", input->kind->key),
        .type = TYPE_F32,
        .shape = {1, 1, input->size},
    };
    return builder_add(builder, &spec, place, &input->levels, err);
}

static Status add_nodes(EncoderInput *input, const FeatureSet *features, Builder *builder,
                        const char *place, Symbols *symbols, Error *err) {
    const InputKind *kind = input->kind;
    const bool converted = kind->convert != OP_INPUT;
    const NodeSpec raw = {
        .op = OP_INPUT,
        .name = text_pool_printf(&builder->pool, "%s%s", kind->key, converted ? ":raw" : ""),
        .type = kind->type,
        .shape = {kind->height, kind->width, input->size / (kind->height * kind->width)},
    };
    TRY(builder_add(builder, &raw, place, &input->node, err));
    NodeOrigin *origin = &builder->origins[input->node];
    origin->buckets = kind == &input_sparse           ? features->king_buckets
                      : kind == &input_output_buckets ? features->output_buckets
                                                      : 1;
    origin->vocabulary = kind->vocabulary * origin->buckets;
    NodeId tensor = input->node;
    if (converted) {
        TRY(add_levels(input, builder, place, err));
        const NodeSpec convert = {
            .op = kind->convert, .name = kind->key, .in = {input->node, 0, input->levels}};
        TRY(builder_add(builder, &convert, place, &tensor, err));
    }
    return symbols_add(symbols, kind->key, tensor, err);
}

Status encoder_build(Encoder *encoder, Builder *builder, Symbols *symbols, Error *err) {
    static const char *const views[] = {"mover", "white", NULL};
    ConfigReader r = config_reader(builder->config, "encoder", err);
    encoder->history_boards =
        (int)config_int(&r, "history_boards", HISTORY_BOARDS, 1, HISTORY_BOARDS);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) read_input(encoder, kinds[i], &r);
    sparse_read_features(&encoder->features, &r);
    if (config_has(&r, input_output_buckets.key))
        encoder->inputs[encoder->input_count++] =
            (EncoderInput){.kind = &input_output_buckets, .group_count = 1, .size = 1};
    encoder->from_white = config_choice(&r, "view", 0, views) == 1;
    encoder->mirror = (float)config_double(&r, "mirror", 0, 0, 1);
    encoder->hide_history = (float)config_double(&r, "hide_history", 0, 0, 1);
    encoder->hide_ratings = (float)config_double(&r, "hide_ratings", 0, 0, 1);
    encoder->hide_clocks = (float)config_double(&r, "hide_clocks", 0, 0, 1);
    encoder->augments =
        encoder->mirror + encoder->hide_history + encoder->hide_ratings + encoder->hide_clocks > 0;
    encoder->cpu = cpu_level();
    TRY(config_finish(&r));
    if (encoder->input_count == 0)
        config_fail(&r, "", "the net needs an [encoder] with an input, such as 'planes = pieces'");
    TRY(r.status);
    for (int i = 0; i < encoder->input_count; i++) {
        EncoderInput *input = &encoder->inputs[i];
        const char *place = config_entry(r.section, input->kind->key)->place;
        TRY(add_nodes(input, &encoder->features, builder, place, symbols, err));
    }
    return OK;
}

void encoder_view(const Encoder *encoder, const Sample *sample, EncodeOptions options, View *view) {
    view->sample = sample;
    view->features = &encoder->features;
    view->cpu = encoder->cpu;
    view->us = encoder->from_white ? WHITE : (Color)sample->board.side;
    view->flip = view->us == BLACK ? VIEW_FLIP_RANKS : 0;
    view->history_boards = encoder->history_boards;
    view->hide_history = view->hide_ratings = view->hide_clocks = false;
    if (!options.augment || !encoder->augments) return;
    Rng rng = rng_seeded(options.key, 0);
    view->hide_history = rng_uniform(&rng) < (double)encoder->hide_history;
    view->hide_ratings = rng_uniform(&rng) < (double)encoder->hide_ratings;
    /* Castling is the one rule that tells left from right. */
    const uint8_t *castling = sample->board.castling;
    if (rng_uniform(&rng) < (double)encoder->mirror && (castling[WHITE] | castling[BLACK]) == 0)
        view->flip |= VIEW_MIRROR_FILES;
    view->hide_clocks = rng_uniform(&rng) < (double)encoder->hide_clocks;
}

static void write_levels(const Encoder *encoder, const EncoderInput *input, const View *view,
                         float *levels) {
    for (int g = 0; g < input->group_count; g++) {
        const InputGroup *group = &input->kind->groups[input->groups[g]];
        const float level = group->level ? group->level(view) : 1;
        for (int i = group_size(encoder, group); i > 0; i--) *levels++ = level;
    }
}

void encoder_write(const Encoder *encoder, const View *view, Batch *batch, int row) {
    for (int i = 0; i < encoder->input_count; i++) {
        const EncoderInput *input = &encoder->inputs[i];
        const size_t element_bytes = type_bytes(input->kind->type);
        char *out = batch_input(batch, input->node, row);
        memset(out, 0, (size_t)input->size * element_bytes);
        for (int g = 0; g < input->group_count; g++) {
            const InputGroup *group = &input->kind->groups[input->groups[g]];
            group->write(view, out);
            out += (size_t)group_size(encoder, group) * element_bytes;
        }
        if (input->levels)
            write_levels(encoder, input, view, batch_input(batch, input->levels, row));
    }
}
