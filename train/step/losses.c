#include "train/step/losses.h"

#include <math.h>

Status losses_take(const Model *model, Network *network, int64_t rows, Losses *losses, Error *err) {
    *losses = (Losses){.rows = (double)rows};
    for (int i = 0; i < model_loss_count(model); i++)
        TRY(network_take_loss(network, model_loss(model, i)->node, &losses->parts[i], err));
    return OK;
}

void losses_add(Losses *sum, const Losses *more) {
    sum->rows += more->rows;
    for (int i = 0; i < MODEL_MAX_LOSSES; i++) {
        sum->parts[i].loss += more->parts[i].loss;
        sum->parts[i].weight += more->parts[i].weight;
        sum->parts[i].correct += more->parts[i].correct;
    }
}

void losses_sum_over_ranks(const Cluster *cluster, Losses *losses) {
    _Static_assert(sizeof(LossTotals) == 3 * sizeof(double), "the totals are summed as doubles");
    cluster_sum(cluster, (double *)losses, sizeof *losses / sizeof(double));
}

double losses_total(const Model *model, const Losses *losses) {
    double total = 0;
    for (int i = 0; i < model_loss_count(model); i++)
        total += model_loss(model, i)->scale * losses->parts[i].loss;
    return losses->rows > 0 ? total / losses->rows : total;
}

double losses_top1(const Model *model, const Losses *losses) {
    for (int i = 0; i < model_loss_count(model); i++)
        if (model_loss(model, i)->whole_move && losses->parts[i].weight > 0)
            return losses->parts[i].correct / losses->parts[i].weight;
    return NAN;
}

static void set_number(json_t *record, const char *prefix, const char *name, const char *suffix,
                       double value) {
    char key[2 * NODE_NAME_SIZE];
    snprintf(key, sizeof key, "%s%s%s", prefix, name, suffix);
    if (isfinite(value)) json_object_set_new(record, key, json_real(value));
}

void losses_to_json(const Model *model, const Losses *losses, const char *prefix, json_t *record) {
    set_number(record, prefix, "loss", "", losses_total(model, losses));
    for (int i = 0; i < model_loss_count(model); i++) {
        const LossTotals *part = &losses->parts[i];
        if (part->weight > 0)
            set_number(record, prefix, "loss_", model_loss(model, i)->name,
                       part->loss / part->weight);
    }
    set_number(record, prefix, "top1", "", losses_top1(model, losses));
}
