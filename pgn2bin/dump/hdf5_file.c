#include "pgn2bin/dump/hdf5_file.h"

#include <errno.h>
#include <hdf5.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

enum { MAX_RANK = 4, DEFLATE_LEVEL = 1, COLUMNS_A_CHUNK = 32, MAX_CUTS = 16 };

struct Hdf5File {
    AtomicFile out; /* The library writes to its temporary file by name. */
    hid_t id;
    bool has_failed;
    uint64_t rows;
    hid_t arrays[HDF5_MAX_ARRAYS];
    int array_count;
};

static Status check(Hdf5File *file, bool is_fine, Error *err) {
    if (is_fine) return OK;
    file->has_failed = true;
    return errno ? error_errno(err, "%s: cannot write", file->out.path.text)
                 : error_set(err, ERR_IO, "%s: the HDF5 library failed", file->out.path.text);
}

Status hdf5_create(const char *path, uint64_t rows, Hdf5File **out, Error *err) {
    Hdf5File *file = *out = calloc(1, sizeof *file);
    if (!file) return error_no_memory(err);
    file->id = H5I_INVALID_HID;
    file->rows = rows;
    TRY(atomic_file_open(&file->out, path, err));
    if (!file->out.temp_path.text[0])
        return error_set(err, ERR_USAGE, "%s: HDF5 needs a plain file", path);
    /* After a failed write HDF5 may crash while closing, so it is left alone, at exit too. */
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    errno = 0;
    file->id = H5Fcreate(file->out.temp_path.text, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    return check(file, file->id >= 0, err);
}

static bool close_handles(Hdf5File *file) {
    bool is_fine = !file->has_failed && file->id >= 0 && H5Fflush(file->id, H5F_SCOPE_LOCAL) >= 0;
    for (int i = 0; i < file->array_count && is_fine; i++) is_fine = H5Dclose(file->arrays[i]) >= 0;
    is_fine = is_fine && H5Fclose(file->id) >= 0;
    file->id = H5I_INVALID_HID;
    return is_fine;
}

Status hdf5_commit(Hdf5File *file, Error *err) {
    errno = 0;
    TRY(check(file, close_handles(file), err));
    return atomic_file_commit(&file->out, err);
}

void hdf5_close(Hdf5File *file) {
    if (!file) return;
    close_handles(file);
    atomic_file_abort(&file->out);
    free(file);
}

Status hdf5_set_attribute(Hdf5File *file, const char *name, const char *text, Error *err) {
    errno = 0;
    const hid_t type = H5Tcopy(H5T_C_S1), space = H5Screate(H5S_SCALAR);
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    const hid_t attribute = H5Acreate2(file->id, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    const bool is_fine = attribute >= 0 && H5Awrite(attribute, type, &text) >= 0;
    H5Aclose(attribute);
    H5Sclose(space);
    H5Tclose(type);
    return check(file, is_fine, err);
}

Status hdf5_add_array(Hdf5File *file, const char *name, Hdf5Type type, const int shape[3],
                      ChunkLayout *layout, Error *err) {
    if (file->array_count == HDF5_MAX_ARRAYS)
        return error_set(err, ERR_LIMIT, "the model has too many inputs and targets");
    const hid_t types[] = {H5T_NATIVE_UINT8, H5T_NATIVE_INT16, H5T_NATIVE_UINT16, H5T_NATIVE_FLOAT};
    hsize_t sizes[MAX_RANK] = {file->rows, 1}, chunk[MAX_RANK];
    int rank = 1;
    for (int i = 0; i < 3; i++)
        if (shape[i] > 1) sizes[rank++] = (hsize_t)shape[i];
    memcpy(chunk, sizes, sizeof chunk);
    chunk[0] = MIN(file->rows, HDF5_CHUNK_ROWS);
    /* Lists of moves are mostly padding, which then lies in chunks that are never stored. */
    if (type != HDF5_U8 && sizes[1] > 2 * COLUMNS_A_CHUNK && sizes[1] <= MAX_CUTS * COLUMNS_A_CHUNK)
        chunk[1] = COLUMNS_A_CHUNK;
    const size_t item_bytes = H5Tget_size(types[type]);
    *layout = (ChunkLayout){file->array_count,
                            item_bytes,
                            (size_t)shape[0] * shape[1] * shape[2] / sizes[1],
                            sizes[1],
                            chunk[0],
                            chunk[1],
                            type == HDF5_I16 ? 0xff : 0};
    uint8_t padding[sizeof(float)];
    memset(padding, layout->padding, sizeof padding);

    errno = 0;
    const hid_t space = H5Screate_simple(rank, sizes, NULL),
                properties = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(properties, rank, chunk);
    if (item_bytes > 1) H5Pset_shuffle(properties);
    H5Pset_deflate(properties, DEFLATE_LEVEL);
    H5Pset_fill_value(properties, types[type], padding);
    H5Pset_obj_track_times(properties, false);
    const hid_t id =
        H5Dcreate2(file->id, name, types[type], space, H5P_DEFAULT, properties, H5P_DEFAULT);
    H5Pclose(properties);
    H5Sclose(space);
    if (id >= 0) file->arrays[file->array_count++] = id;
    return check(file, id >= 0, err);
}

Status hdf5_write_chunks(Hdf5File *file, uint64_t first, const Buffer *chunks, Error *err) {
    ChunkHead head;
    for (size_t at = 0; at < chunks->size; at += sizeof head + head.size) {
        memcpy(&head, chunks->data + at, sizeof head);
        const hsize_t offset[MAX_RANK] = {first, head.column};
        errno = 0;
        TRY(check(file,
                  H5Dwrite_chunk(file->arrays[head.array], H5P_DEFAULT, 0, offset, head.size,
                                 chunks->data + at + sizeof head) >= 0,
                  err));
    }
    return OK;
}
