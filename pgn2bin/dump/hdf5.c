#include "pgn2bin/dump/hdf5.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/embed.h"
#include "base/progress.h"
#include "model/model.h"
#include "pgn2bin/dump/hdf5_file.h"
#include "shard/reader.h"

EMBED_FILE(default_config, "configs/resnet-6x64.ini");

/* What every dump has, whatever the model: fields of Sample. */
static const struct {
    const char *name;
    Hdf5Type type;
    size_t offset, size;
} fields[] = {
    {"move", HDF5_U16, offsetof(Sample, move), 2},
    {"best", HDF5_U16, offsetof(Sample, best), 2},
    {"eval", HDF5_I16, offsetof(Sample, eval), 2},
    {"result", HDF5_U8, offsetof(Sample, outcome), 1},
    {"white_elo", HDF5_U16, offsetof(Sample, elo[WHITE]), 2},
    {"black_elo", HDF5_U16, offsetof(Sample, elo[BLACK]), 2},
    {"ply", HDF5_U16, offsetof(Sample, board.ply), 2},
    {"starts_game", HDF5_U8, offsetof(Sample, starts_game), 1},
};

typedef struct {
    Config *config;
    Model *model;
    Batch *batch;
    ShardReader *reader;
    Hdf5File *file;
    uint8_t *scratch; /* Holds a chunk of any array that is not written as it lies. */
    Sample samples[HDF5_CHUNK_ROWS];
} Dump;

static Status add_arrays(Dump *dump, Error *err) {
    const Graph *graph = model_graph(dump->model);
    size_t widest = sizeof(uint16_t);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        TRY(hdf5_add_array(dump->file, fields[i].name, fields[i].type, (int[3]){1, 1, 1}, err));
    for (NodeId id = 1; id <= graph_node_count(graph); id++) {
        const NodeSpec *spec = &graph_node(graph, id)->spec;
        if (spec->op != OP_INPUT) continue;
        /* The graph's "planes:raw" and "policy:targets0" become "planes" and "policy_targets0". */
        char name[NODE_NAME_SIZE], *mark;
        snprintf(name, sizeof name, "%s", spec->name);
        if ((mark = strstr(name, ":raw"))) *mark = '\0';
        while ((mark = strpbrk(name, ":./"))) *mark = '_';
        const Shape shape = spec->shape;
        if (spec->type == TYPE_U64) {
            widest = MAX(widest, (size_t)shape.c * SQUARE_COUNT);
            TRY(hdf5_add_array(dump->file, name, HDF5_U8, (int[3]){shape.c, 8, 8}, err));
        } else {
            TRY(hdf5_add_array(dump->file, name, spec->type == TYPE_I16 ? HDF5_I16 : HDF5_F32,
                               (int[3]){shape.h, shape.w, shape.c}, err));
        }
    }
    return (dump->scratch = malloc(widest * HDF5_CHUNK_ROWS)) ? OK : error_no_memory(err);
}

static const void *spread_planes(const Bitboard *planes, size_t count, uint8_t *squares) {
    for (size_t i = 0; i < count; i++)
        for (Square square = 0; square < SQUARE_COUNT; square++)
            squares[i * SQUARE_COUNT + square] = bb_has(planes[i], square);
    return squares;
}

static Status write_chunk(Dump *dump, uint64_t first, size_t count, Error *err) {
    const Graph *graph = model_graph(dump->model);
    int array = 0;
    for (; array < (int)COUNT_OF(fields); array++) {
        const size_t size = fields[array].size;
        for (size_t row = 0; row < count; row++)
            memcpy(dump->scratch + row * size, (char *)&dump->samples[row] + fields[array].offset,
                   size);
        TRY(hdf5_write_rows(dump->file, array, first, count, dump->scratch, err));
    }
    for (size_t row = 0; row < count; row++)
        model_encode(dump->model, &dump->samples[row], (EncodeOptions){0}, dump->batch, (int)row);
    for (NodeId id = 1; id <= graph_node_count(graph); id++) {
        const NodeSpec *spec = &graph_node(graph, id)->spec;
        if (spec->op != OP_INPUT) continue;
        const void *rows = batch_input(dump->batch, id, 0);
        if (spec->type == TYPE_U64)
            rows = spread_planes(rows, count * (size_t)spec->shape.c, dump->scratch);
        TRY(hdf5_write_rows(dump->file, array++, first, count, rows, err));
    }
    return OK;
}

static Status write_chunks(Dump *dump, Progress *progress, Error *err) {
    for (uint64_t done = 0;;) {
        size_t count;
        TRY(shard_read_samples(dump->reader, dump->samples, HDF5_CHUNK_ROWS, &count, err));
        if (count == 0) return hdf5_commit(dump->file, err);
        TRY(write_chunk(dump, done, count, err));
        done += count;
        progress_update(progress, (double)done, NULL);
    }
}

static Status write_file(Dump *dump, const Dataset *dataset, Split split, const char *path,
                         Error *err) {
    const uint64_t rows = dataset_counts(dataset, split).positions;
    if (rows == 0)
        return error_set(err, ERR_FORMAT, "%s: the %s split has no positions",
                         dataset_path(dataset), split_name(split));
    TRY(model_create(dump->config, (ModelOptions){.losses = true}, &dump->model, err));
    TRY(batch_create(model_graph(dump->model), HDF5_CHUNK_ROWS, &dump->batch, err));
    TRY(shard_reader_open(dataset, split, &dump->reader, err));
    TRY(hdf5_create(path, rows, &dump->file, err));
    TRY(hdf5_set_attribute(dump->file, "format", "plykiln-dump", err));
    TRY(hdf5_set_attribute(dump->file, "version", "1", err));
    TRY(hdf5_set_attribute(dump->file, "config", config_text(dump->config), err));
    TRY(add_arrays(dump, err));
    Progress progress = progress_start("Writing", "positions", 0, (double)rows);
    const Status status = write_chunks(dump, &progress, err);
    progress_finish(&progress);
    return status;
}

Status dump_hdf5(const Dataset *dataset, Split split, const char *config_path, int threads,
                 const char *path, Error *err) {
    (void)threads;
    Dump *dump = calloc(1, sizeof *dump);
    if (!dump) return error_no_memory(err);
    Status status =
        config_path ? config_read(config_path, NULL, 0, &dump->config, err)
                    : config_parse(default_config, "resnet-6x64.ini", NULL, 0, &dump->config, err);
    if (status == OK) status = write_file(dump, dataset, split, path, err);
    hdf5_close(dump->file);
    shard_reader_close(dump->reader);
    batch_free(dump->batch);
    model_free(dump->model);
    config_free(dump->config);
    free(dump->scratch);
    free(dump);
    return status;
}
