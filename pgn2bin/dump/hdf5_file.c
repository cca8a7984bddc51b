#include "pgn2bin/dump/hdf5_file.h"

#include <errno.h>
#include <hdf5.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

enum { MAX_RANK = 4, DEFLATE_LEVEL = 1 };

typedef struct {
    hid_t id, type;
    int rank;
    hsize_t sizes[MAX_RANK];
} Array;

struct Hdf5File {
    AtomicFile out; /* The library writes to its temporary file by name. */
    hid_t id;
    bool has_failed;
    uint64_t rows;
    Array arrays[HDF5_MAX_ARRAYS];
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
    for (int i = 0; i < file->array_count && is_fine; i++)
        is_fine = H5Dclose(file->arrays[i].id) >= 0;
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
                      Error *err) {
    if (file->array_count == HDF5_MAX_ARRAYS)
        return error_set(err, ERR_LIMIT, "the model has too many inputs and targets");
    const hid_t types[] = {H5T_NATIVE_UINT8, H5T_NATIVE_INT16, H5T_NATIVE_UINT16, H5T_NATIVE_FLOAT};
    Array *array = &file->arrays[file->array_count];
    *array = (Array){.type = types[type], .rank = 1, .sizes = {file->rows}};
    for (int i = 0; i < 3; i++)
        if (shape[i] > 1) array->sizes[array->rank++] = (hsize_t)shape[i];
    hsize_t chunk[MAX_RANK];
    memcpy(chunk, array->sizes, sizeof chunk);
    chunk[0] = MIN(file->rows, HDF5_CHUNK_ROWS);

    errno = 0;
    const hid_t space = H5Screate_simple(array->rank, array->sizes, NULL),
                layout = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(layout, array->rank, chunk);
    if (type != HDF5_U8) H5Pset_shuffle(layout);
    H5Pset_deflate(layout, DEFLATE_LEVEL);
    H5Pset_obj_track_times(layout, false);
    array->id = H5Dcreate2(file->id, name, array->type, space, H5P_DEFAULT, layout, H5P_DEFAULT);
    H5Pclose(layout);
    H5Sclose(space);
    file->array_count += array->id >= 0;
    return check(file, array->id >= 0, err);
}

Status hdf5_write_rows(Hdf5File *file, int index, uint64_t first, size_t count, const void *rows,
                       Error *err) {
    const Array *array = &file->arrays[index];
    hsize_t start[MAX_RANK] = {first}, sizes[MAX_RANK];
    memcpy(sizes, array->sizes, sizeof sizes);
    sizes[0] = count;
    errno = 0;
    const hid_t memory = H5Screate_simple(array->rank, sizes, NULL),
                stored = H5Dget_space(array->id);
    const bool is_fine =
        H5Sselect_hyperslab(stored, H5S_SELECT_SET, start, NULL, sizes, NULL) >= 0 &&
        H5Dwrite(array->id, array->type, memory, stored, H5P_DEFAULT, rows) >= 0;
    H5Sclose(stored);
    H5Sclose(memory);
    return check(file, is_fine, err);
}
