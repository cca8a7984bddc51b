#include "nnue/bullet.h"

#include <math.h>
#include <stdio.h>

#include "base/bytes.h"

enum { FILE_ALIGNMENT = 64 };
static const char filler[] = "bullet";

typedef enum {
    AS_IT_IS,
    COLUMNS_FIRST,
    MIRRORED_ROWS, /* bullet keeps a mirrored king on files a to d, where we keep it on e to h. */
} TensorOrder;

typedef struct {
    const char *node, *part;
    float *values; /* [rows, columns] */
    size_t rows, columns;
    TensorOrder order;
    double scale;
    const char *factor; /* The scale's name. */
} FileTensor;

typedef struct {
    FileTensor items[2 * (NNUE_MAX_LAYERS + 1)];
    int count;
    size_t bytes; /* Without the filler. */
} FileTensors;

static size_t value_count(const FileTensor *t) { return t->rows * t->columns; }

static void add_tensor(FileTensors *list, FileTensor t) {
    if (!t.values) return;
    list->items[list->count++] = t;
    list->bytes += value_count(&t) * sizeof(int16_t);
}

static FileTensors list_tensors(const NnueWeights *net, BulletLayout layout) {
    const NnueScales scales = nnue_fixed_scales(net, layout.factors);
    const size_t features = (size_t)nnue_feature_count(&net->features), width = (size_t)net->width;
    FileTensors list = {0};
    add_tensor(&list, (FileTensor){net->name, "weight", net->table, features, width,
                                   net->features.mirrored ? MIRRORED_ROWS : AS_IT_IS,
                                   scales.accumulator, "QA"});
    add_tensor(&list, (FileTensor){net->name, "bias", net->bias, 1, width, AS_IT_IS,
                                   scales.accumulator, "QA"});
    for (int i = 0; i < net->layer_count; i++) {
        const NnueFloatLayer *layer = &net->layers[i];
        const size_t rows = nnue_layer_rows(layer);
        add_tensor(&list,
                   (FileTensor){layer->name, "weight", layer->weights, rows, (size_t)layer->inputs,
                                layout.transposed ? AS_IT_IS : COLUMNS_FIRST,
                                scales.layers[i].weights, "QB"});
        add_tensor(&list, (FileTensor){layer->name, "bias", layer->bias, 1, rows, AS_IT_IS,
                                       scales.layers[i].bias, "QA * QB"});
    }
    return list;
}

/* The float behind the tensor's i-th integer in the file. */
static float *value_at(const FileTensor *t, size_t i) {
    if (t->order == COLUMNS_FIRST) return t->values + i % t->rows * t->columns + i / t->rows;
    const size_t mirror = t->order == MIRRORED_ROWS ? NNUE_MIRROR_FILES : 0;
    return t->values + (i / t->columns ^ mirror) * t->columns + i % t->columns;
}

static Status write_tensor(const FileTensor *t, Buffer *out, Error *err) {
    for (size_t i = 0; i < value_count(t); i++) {
        const double value = rint((double)*value_at(t, i) * t->scale);
        if (value < INT16_MIN || value > INT16_MAX)
            return error_set(err, ERR_LIMIT,
                             "%s.%s would hold %.0f, which is past 16 bits; lower the factors in "
                             "[quantise], or train it with limited=yes and a weight_limit",
                             t->node, t->part, value);
        const int16_t integer = (int16_t)value;
        buffer_append(out, &integer, sizeof integer);
    }
    return OK;
}

Status bullet_net_write(const NnueWeights *net, BulletLayout layout, Buffer *out, Error *err) {
    const NnueScales scales = nnue_fixed_scales(net, layout.factors);
    TRY(nnue_check_scales(net, &scales, err));
    const FileTensors list = list_tensors(net, layout);
    for (int i = 0; i < list.count; i++) TRY(write_tensor(&list.items[i], out, err));
    for (size_t i = 0; (list.bytes + i) % FILE_ALIGNMENT; i++)
        buffer_putc(out, filler[i % (sizeof filler - 1)]);
    return buffer_status(out, err);
}

static bool has_size(const NnueWeights *net, BulletLayout layout, size_t size) {
    const size_t bytes = list_tensors(net, layout).bytes;
    return size == bytes || size == ROUND_UP(bytes, FILE_ALIGNMENT);
}

static Status refuse_size(const NnueWeights *net, BulletLayout layout, size_t size, Error *err) {
    const size_t wanted = ROUND_UP(list_tensors(net, layout).bytes, FILE_ALIGNMENT);
    NnueWeights other = *net;
    for (other.width = 1; other.width <= NNUE_MAX_WIDTH; other.width++) {
        other.layers[0].inputs = COLOR_COUNT * other.width;
        if (has_size(&other, layout, size))
            return error_set(
                err, ERR_FORMAT,
                "it has %zu bytes, where the config's net has %zu; that is the size at "
                "a width of %d, so try --set define.width=%d",
                size, wanted, other.width, other.width);
    }
    return error_set(err, ERR_FORMAT,
                     "it has %zu bytes, where the config's net has %zu; it is cut short, or has "
                     "other buckets, layers or integer types",
                     size, wanted);
}

Status bullet_parse(const void *bytes, size_t size, BulletLayout layout, const NnueWeights *net,
                    Error *err) {
    if (!has_size(net, layout, size)) return refuse_size(net, layout, size, err);
    const FileTensors list = list_tensors(net, layout);
    const uint8_t *next = bytes;
    for (const FileTensor *t = list.items; t < list.items + list.count; t++)
        for (size_t i = 0; i < value_count(t); i++, next += sizeof(int16_t))
            *value_at(t, i) = (float)((int16_t)load_u16(next) / t->scale);
    return OK;
}

static void describe_buckets(const FeatureSet *set, Buffer *out) {
    buffer_printf(out, "Mirrored: %s\n",
                  set->mirrored ? "yes, square ^ 7 when that side's king is on files e to h"
                                : "no");
    if (set->king_buckets > 1) {
        buffer_printf(out, "King buckets: %d, by %s:\n", set->king_buckets,
                      set->mirrored ? "4 * rank + min(file, 7 - file)" : "square");
        for (Square s = 0; s < SQUARE_COUNT; s++) {
            if (!set->mirrored || square_file(s) < 4)
                buffer_printf(out, " %2d", set->king_bucket[s]);
            if (square_file(s) == 7) buffer_putc(out, '\n');
        }
    }
    if (set->output_buckets > 1)
        buffer_printf(out, "Output buckets: %d, by (pieces - 2) / %d\n", set->output_buckets,
                      DIV_UP(NNUE_MAX_ACTIVE, set->output_buckets));
}

static void describe_tensors(const FileTensors *list, Buffer *out) {
    buffer_printf(out, "%10s  %-20s  %-14s  %s\n", "Offset", "Tensor (int16)", "Shape", "Factor");
    size_t offset = 0;
    for (const FileTensor *t = list->items; t < list->items + list->count; t++) {
        char name[128], shape[48];
        const bool turned = t->order == COLUMNS_FIRST;
        snprintf(name, sizeof name, "%s.%s", t->node, t->part);
        if (t->rows == 1)
            snprintf(shape, sizeof shape, "[%zu]", t->columns);
        else
            snprintf(shape, sizeof shape, "[%zu][%zu]", turned ? t->columns : t->rows,
                     turned ? t->rows : t->columns);
        buffer_printf(out, "%10zu  %-20s  %-14s  %s\n", offset, name, shape, t->factor);
        offset += value_count(t) * sizeof(int16_t);
    }
}

/* Many engines multiply a clipped value by its weight in 16 bits, before they square it. */
static void describe_first_layer(const NnueWeights *net, BulletLayout layout, Buffer *out) {
    const NnueFloatLayer *layer = &net->layers[0];
    const double scale = nnue_fixed_scales(net, layout.factors).layers[0].weights;
    double largest = 0;
    for (size_t i = 0; i < nnue_layer_rows(layer) * (size_t)layer->inputs; i++)
        largest = fmax(largest, fabs(rint((double)layer->weights[i] * scale)));
    buffer_printf(out, "Largest weight of %s: %.0f, so QA * weight %s 16 bits\n", layer->name,
                  largest, largest * layout.factors.qa <= INT16_MAX ? "fits" : "does NOT fit");
}

void bullet_describe(const NnueWeights *net, BulletLayout layout, Buffer *out) {
    buffer_printf(out, "Net: (%d -> %d) x 2", nnue_feature_count(&net->features), net->width);
    for (const NnueFloatLayer *l = net->layers; l < net->layers + net->layer_count; l++) {
        buffer_printf(out, " -> %s -> %d", l->activation == NNUE_CRELU ? "CReLU" : "SCReLU",
                      l->outputs);
        if (l->buckets > 1) buffer_printf(out, " x %d", l->buckets);
    }
    const NnueFactors f = layout.factors;
    buffer_printf(out, "\nQA = %d, QB = %d, SCALE = %d\n", f.qa, f.qb, f.scale);
    describe_buckets(&net->features, out);
    const FileTensors list = list_tensors(net, layout);
    describe_tensors(&list, out);
    describe_first_layer(net, layout, out);
}
