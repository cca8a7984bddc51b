#include "pgn2bin/dump/hdf5.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "base/embed.h"
#include "base/pipeline.h"
#include "base/progress.h"
#include "model/model.h"
#include "pgn2bin/dump/hdf5_file.h"
#include "shard/reader.h"

EMBED_FILE(default_config, "configs/resnet-6x64.ini");

enum { MAX_THREADS = 16 }; /* More would only wait for the disk. */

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
    ShardReader *reader;
    Hdf5File *file;
    ChunkLayout layouts[HDF5_MAX_ARRAYS];
    uint64_t written;
    Progress progress;
} Hdf5Dump;

/* A chunk's worth of positions, which one thread encodes and compresses. */
typedef struct {
    size_t count;
    Batch *batch;
    Buffer rows; /* Of an array that is not written as it lies. */
    ChunkCompressor compressor;
    Sample samples[HDF5_CHUNK_ROWS];
} ChunkJob;

static Status add_arrays(Hdf5Dump *dump, Error *err) {
    const Graph *graph = model_graph(dump->model);
    ChunkLayout *layout = dump->layouts;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        TRY(hdf5_add_array(dump->file, fields[i].name, fields[i].type, (int[3]){1, 1, 1}, layout++,
                           err));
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
            TRY(hdf5_add_array(dump->file, name, HDF5_U8, (int[3]){shape.c, 8, 8}, layout++, err));
        } else {
            TRY(hdf5_add_array(dump->file, name, spec->type == TYPE_I16 ? HDF5_I16 : HDF5_F32,
                               (int[3]){shape.h, shape.w, shape.c}, layout++, err));
        }
    }
    return OK;
}

static void spread_planes(const Bitboard *planes, size_t count, uint8_t *squares) {
    for (size_t i = 0; i < count; i++)
        for (int rank = 0; rank < 8; rank++)
            store_u64(squares + 8 * (8 * i + rank), bb_spread_rank(planes[i], rank));
}

static Status take(void *context, void *job, bool *found, Error *err) {
    ChunkJob *chunk = job;
    TRY(shard_read_samples(((Hdf5Dump *)context)->reader, chunk->samples, HDF5_CHUNK_ROWS,
                           &chunk->count, err));
    *found = chunk->count > 0;
    return OK;
}

static uint8_t *make_rows(ChunkJob *chunk, size_t row_bytes) {
    buffer_truncate(&chunk->rows, 0);
    return buffer_extend(&chunk->rows, chunk->count * row_bytes);
}

static Status compress_inputs(const Hdf5Dump *dump, ChunkJob *chunk, Error *err) {
    const Graph *graph = model_graph(dump->model);
    const ChunkLayout *layout = dump->layouts + COUNT_OF(fields);
    if (!chunk->batch) TRY(batch_create(graph, HDF5_CHUNK_ROWS, &chunk->batch, err));
    for (size_t row = 0; row < chunk->count; row++)
        model_encode(dump->model, &chunk->samples[row], (EncodeOptions){0}, chunk->batch, (int)row);
    for (NodeId id = 1; id <= graph_node_count(graph); id++) {
        const NodeSpec *spec = &graph_node(graph, id)->spec;
        if (spec->op != OP_INPUT) continue;
        const void *rows = batch_input(chunk->batch, id, 0);
        if (spec->type == TYPE_U64) {
            uint8_t *squares = make_rows(chunk, (size_t)spec->shape.c * SQUARE_COUNT);
            if (!squares) return error_no_memory(err);
            spread_planes(rows, chunk->count * (size_t)spec->shape.c, squares);
            rows = squares;
        }
        TRY(chunks_compress(&chunk->compressor, layout++, rows, chunk->count, err));
    }
    return OK;
}

static Status work(void *context, int thread, void *job, Error *err) {
    (void)thread;
    const Hdf5Dump *dump = context;
    ChunkJob *chunk = job;
    buffer_truncate(&chunk->compressor.chunks, 0);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        uint8_t *rows = make_rows(chunk, fields[i].size);
        if (!rows) return error_no_memory(err);
        for (size_t row = 0; row < chunk->count; row++)
            memcpy(rows + row * fields[i].size, (char *)&chunk->samples[row] + fields[i].offset,
                   fields[i].size);
        TRY(chunks_compress(&chunk->compressor, &dump->layouts[i], rows, chunk->count, err));
    }
    return compress_inputs(dump, chunk, err);
}

static Status commit(void *context, void *job, bool *stop, Error *err) {
    Hdf5Dump *dump = context;
    const ChunkJob *chunk = job;
    *stop = false;
    TRY(hdf5_write_chunks(dump->file, dump->written, &chunk->compressor.chunks, err));
    dump->written += chunk->count;
    progress_update(&dump->progress, (double)dump->written, NULL);
    return OK;
}

static void release(void *job) {
    ChunkJob *chunk = job;
    batch_free(chunk->batch);
    buffer_free(&chunk->rows);
    chunk_compressor_free(&chunk->compressor);
}

static Status write_file(Hdf5Dump *dump, const Dataset *dataset, Split split, int threads,
                         const char *path, Error *err) {
    const uint64_t rows = dataset_counts(dataset, split).positions;
    if (rows == 0)
        return error_set(err, ERR_FORMAT, "%s: the %s split has no positions",
                         dataset_path(dataset), split_name(split));
    TRY(model_create(dump->config, (ModelOptions){.losses = true}, &dump->model, err));
    TRY(shard_reader_open(dataset, split, &dump->reader, err));
    TRY(hdf5_create(path, rows, &dump->file, err));
    TRY(hdf5_set_attribute(dump->file, "format", "plykiln-dump", err));
    TRY(hdf5_set_attribute(dump->file, "version", "1", err));
    TRY(hdf5_set_attribute(dump->file, "config", config_text(dump->config), err));
    TRY(add_arrays(dump, err));
    dump->progress = progress_start("Writing", "positions", 0, (double)rows);
    const Status status = pipeline_run(
        &(Pipeline){dump, MIN(threads, MAX_THREADS), sizeof(ChunkJob), take, work, commit, release},
        err);
    progress_finish(&dump->progress);
    TRY(status);
    return hdf5_commit(dump->file, err);
}

Status dump_hdf5(const Dataset *dataset, Split split, const char *config_path, int threads,
                 const char *path, Error *err) {
    Hdf5Dump *dump = calloc(1, sizeof *dump);
    if (!dump) return error_no_memory(err);
    Status status =
        config_path ? config_read(config_path, NULL, 0, &dump->config, err)
                    : config_parse(default_config, "resnet-6x64.ini", NULL, 0, &dump->config, err);
    if (status == OK) status = write_file(dump, dataset, split, threads, path, err);
    hdf5_close(dump->file);
    shard_reader_close(dump->reader);
    model_free(dump->model);
    config_free(dump->config);
    free(dump);
    return status;
}
