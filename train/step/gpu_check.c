#include "train/step/gpu_check.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "model/check/self_check.h"
#include "nn/optimizer.h"

static const struct {
    FusedKernel kind;
    const char *name;
} KERNELS[] = {{FUSED_CONV, "conv"},
               {FUSED_LINEAR, "linear"},
               {FUSED_ATTENTION, "attention"},
               {FUSED_SPARSE, "sparse"},
               {FUSED_SCORES, "scores"}};

typedef struct {
    const Setup *setup;
    Backend *backend;
    NetworkOptions training, validating;
    SelfCheck *gradients, *validation;
    KernelChoice *choice;
} KernelChooser;

/* pass_s may be NULL. ERR_MEMORY if these kernels leave no room for the rest of the job. */
static Status try_kernels(const KernelChooser *c, unsigned general, double *pass_s, Error *err) {
    const Setup *s = c->setup;
    c->backend->general = general;
    const Graph *graph = model_graph(s->model);
    size_t other_bytes = 0;
    if (c->validation) TRY(network_estimate(c->backend, graph, &c->validating, &other_bytes, err));
    other_bytes += optimizer_estimate(graph, &s->recipe.optimizer);
    TRY(model_check_memory(s->model, c->backend, &c->training, other_bytes, NULL, err));
    TRY(self_check_run(c->gradients, c->backend, pass_s, err));
    return c->validation ? self_check_run(c->validation, c->backend, NULL, err) : OK;
}

/* Tries one more fused kernel beside those taken so far, whose pass takes *best_s. */
static Status consider(const KernelChooser *c, size_t index, unsigned *general, double *best_s,
                       Error *err) {
    const FusedKernel kind = KERNELS[index].kind;
    const char *name = KERNELS[index].name;
    double fused_s;
    const Status status = try_kernels(c, *general & ~kind, &fused_s, err);
    if (status == ERR_NUMERIC)
        log_warning("the fused %s kernels disagree with the CPU, so the general ones are used: %s",
                    name, err->message);
    if (status != OK) return status == ERR_NUMERIC || status == ERR_MEMORY ? OK : status;
    if (!(c->choice->decided & kind))
        log_info("a pass takes %.3g ms with the fused %s kernels, and %.3g ms without",
                 1e3 * fused_s, name, 1e3 * *best_s);
    if (!(c->choice->decided & kind) && fused_s > *best_s) return OK;
    *general &= ~kind;
    *best_s = fused_s;
    return OK;
}

static Status choose(const KernelChooser *c, Error *err) {
    KernelChoice *choice = c->choice;
    const unsigned fitting = c->backend->fitting;
    if (!(fitting & ~choice->decided)) {
        const Status kept = try_kernels(c, choice->general, NULL, err);
        if (kept != ERR_NUMERIC || !(fitting & ~choice->general)) return kept;
    }
    unsigned general = fitting;
    double best_s;
    const Status status = try_kernels(c, general, &best_s, err);
    /* They take more memory, and the passes were sized for the fused ones. */
    if (status == ERR_MEMORY) {
        choice->decided |= fitting;
        return try_kernels(c, choice->general, NULL, err);
    }
    TRY(status);
    for (size_t i = 0; i < COUNT_OF(KERNELS); i++)
        if (KERNELS[i].kind & fitting & ~choice->general)
            TRY(consider(c, i, &general, &best_s, err));
    *choice = (KernelChoice){choice->decided | fitting, choice->general | general};
    c->backend->general = choice->general;
    return OK;
}

static Status open_checks(KernelChooser *c, const Cluster *cluster, Error *err) {
    const Setup *s = c->setup;
    TRY(recipe_pass_rows(&s->recipe, cluster->place.ranks, &c->training.max_batch, err));
    SelfCheckOptions options = {s->model, model_graph(s->model), NULL, c->training};
    size_t bytes; /* Planning finds which kernels fit. */
    TRY(network_estimate(c->backend, options.graph, &options.network, &bytes, err));
    TRY(self_check_create(&options, &c->gradients, err));
    if (!cluster_leads(cluster) || s->recipe.validate_positions == 0) return OK;
    options.network = c->validating = (NetworkOptions){
        NETWORK_VALIDATE, MIN(c->training.max_batch, s->recipe.validate_positions)};
    TRY(network_estimate(c->backend, options.graph, &options.network, &bytes, err));
    return self_check_create(&options, &c->validation, err);
}

static void announce(const KernelChooser *c, double took_s) {
    log_info("the GPU's outputs and gradients agree with the CPU's at batch %d (checked in %.1f s)",
             c->training.max_batch, took_s);
    for (size_t i = 0; i < COUNT_OF(KERNELS); i++)
        if (KERNELS[i].kind & c->backend->fitting)
            log_info("using the %s %s kernels",
                     KERNELS[i].kind & c->choice->general ? "general" : "fused", KERNELS[i].name);
}

static Status check_own_gpu(const Setup *setup, const Cluster *cluster, KernelChoice *choice,
                            Error *err) {
    Backend *backend = setup->backend;
    if (backend->host_memory) return OK;
    /* The back end has read it, and refused any other value than fused and general. */
    const char *forced = getenv("PLYKILN_CUDA_KERNELS");
    if (forced && *forced) *choice = (KernelChoice){FUSED_ALL, backend->general};
    backend->general = choice->general;
    if (!self_check_is_wanted(backend)) {
        log_warning("PLYKILN_CUDA_CHECK is off, so nothing has checked this GPU's results");
        return OK;
    }
    const double start_s = clock_now_s();
    KernelChooser c = {setup, backend, {.mode = NETWORK_TRAIN}, .choice = choice};
    Status status = open_checks(&c, cluster, err);
    if (status == OK) status = self_check_explain(choose(&c, err), backend, err);
    if (status == OK && cluster_leads(cluster)) announce(&c, clock_now_s() - start_s);
    self_check_free(c.gradients);
    self_check_free(c.validation);
    return status;
}

Status gpu_check(const Setup *setup, const Cluster *cluster, KernelChoice *choice, Error *err) {
    const bool leads = cluster_leads(cluster);
    TRY(cluster_agree(cluster, leads ? check_own_gpu(setup, cluster, choice, err) : OK, err));
    cluster_share(cluster, choice, sizeof *choice);
    return cluster_agree(cluster, leads ? OK : check_own_gpu(setup, cluster, choice, err), err);
}

json_t *kernel_choice_to_json(KernelChoice choice) {
    json_t *object = json_object();
    for (size_t i = 0; i < COUNT_OF(KERNELS); i++)
        if (KERNELS[i].kind & choice.decided)
            json_object_set_new(
                object, KERNELS[i].name,
                json_string(KERNELS[i].kind & choice.general ? "general" : "fused"));
    return object;
}

KernelChoice kernel_choice_from_json(const json_t *object) {
    KernelChoice choice = {0};
    for (size_t i = 0; i < COUNT_OF(KERNELS); i++) {
        const char *which = json_string_value(json_object_get(object, KERNELS[i].name));
        if (which) choice.decided |= KERNELS[i].kind;
        if (which && strcmp(which, "general") == 0) choice.general |= KERNELS[i].kind;
    }
    return choice;
}
