#include "model/bullet_file.h"

#include <stdlib.h>

#include "base/file.h"
#include "model/net_internal.h"
#include "model/nnue.h"

#define MAX_FILE_BYTES GIB

/* A net while it is being read. */
typedef struct {
    Buffer file;
    Model *model;
    Graph *folded;
    float *flat;
    Weights weights;
} BulletImport;

static Status find_nnue(const Model *model, const Graph *folded, float *flat, NnueWeights *nnue,
                        BulletLayout *layout, Error *err) {
    QuantiseSection section;
    TRY(nnue_read_section(model_config(model), &section, err));
    *layout = section.bullet;
    return error_prefix(err, nnue_find_weights(model, folded, flat, nnue, err),
                        "bullet's format cannot hold %s", config_name(model_config(model)));
}

static Status import(BulletImport *i, const char *path, const Config *config, Net **out,
                     Error *err) {
    TRY(model_create(config, (ModelOptions){0}, &i->model, err));
    TRY(graph_fold(model_graph(i->model), &i->folded, err));
    if (!(i->flat = calloc(graph_weight_count(i->folded), sizeof(float))))
        return error_no_memory(err);
    NnueWeights nnue;
    BulletLayout layout;
    TRY(find_nnue(i->model, i->folded, i->flat, &nnue, &layout, err));
    TRY(file_read_all(path, MAX_FILE_BYTES, &i->file, err));
    TRY(bullet_parse(i->file.data, i->file.size, layout, &nnue, err));
    TRY(weights_from_flat(i->folded, i->flat, &i->weights, err));
    return net_from_folded(config, &i->weights, out, err);
}

Status bullet_file_read(const char *path, const Config *config, Net **out, Error *err) {
    *out = NULL;
    BulletImport i = {0};
    const Status status = import(&i, path, config, out, err);
    weights_free(&i.weights);
    free(i.flat);
    graph_free(i.folded);
    model_free(i.model);
    buffer_free(&i.file);
    return status;
}

Status bullet_file_write(const Net *net, const char *path, Error *err) {
    NnueWeights nnue;
    BulletLayout layout;
    TRY(find_nnue(net->model, net->folded, net->weights, &nnue, &layout, err));
    Buffer file = {0};
    Status status = bullet_net_write(&nnue, layout, &file, err);
    if (status == OK) status = file_write_atomic(path, file.data, file.size, err);
    buffer_free(&file);
    return status;
}

Status bullet_file_describe(const Net *net, Buffer *out, Error *err) {
    NnueWeights nnue;
    BulletLayout layout;
    TRY(find_nnue(net->model, net->folded, net->weights, &nnue, &layout, err));
    bullet_describe(&nnue, layout, out);
    return buffer_status(out, err);
}
