#include "model/checkpoint_hdf5.h"

#include <hdf5.h>
#include <stdlib.h>
#include <string.h>

#include "base/version.h"

/* The in-memory driver still looks for its name on the disk, so this is one that cannot exist. */
static const char IMAGE_NAME[] = "/dev/null/checkpoint";

static const char *const GROUP_NAMES[CHECKPOINT_GROUP_COUNT] = {
    [CHECKPOINT_WEIGHTS] = "weights",
    [CHECKPOINT_EMA] = "average",
    [CHECKPOINT_OPTIMIZER] = "optimizer",
    [CHECKPOINT_HISTORY] = "history",
};

static void release(hid_t id) {
    if (id >= 0) H5Idec_ref(id);
}

static hid_t in_memory_access(size_t growth_bytes) {
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(access, growth_bytes, false);
    return access;
}

/* ---- Writing. HDF5 refuses an id that failed to open, so only each last call is checked. ---- */

static bool put_dataset(hid_t parent, const char *name, hid_t type, int rank, const hsize_t *dims,
                        const void *data) {
    const hid_t space = H5Screate_simple(rank, dims, NULL);
    const hid_t set = H5Dcreate2(parent, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    const bool written = H5Dwrite(set, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data) >= 0;
    release(set);
    release(space);
    return written;
}

static bool put_text(hid_t file, const char *name, const char *text) {
    const hid_t type = H5Tcopy(H5T_C_S1);
    const bool written = H5Tset_size(type, strlen(text) + 1) >= 0 &&
                         H5Tset_cset(type, H5T_CSET_UTF8) >= 0 &&
                         put_dataset(file, name, type, 0, NULL, text);
    release(type);
    return written;
}

static bool put_integer(hid_t file, const char *name, int64_t value) {
    const hid_t space = H5Screate(H5S_SCALAR);
    const hid_t attribute = H5Acreate2(file, name, H5T_STD_I64LE, space, H5P_DEFAULT, H5P_DEFAULT);
    const bool written = H5Awrite(attribute, H5T_NATIVE_INT64, &value) >= 0;
    release(attribute);
    release(space);
    return written;
}

static bool put_group(hid_t file, const char *name, const Weights *tensors) {
    const hid_t group = H5Gcreate2(file, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    bool written = group >= 0;
    for (size_t i = 0; written && i < tensors->count; i++) {
        const Weight *tensor = &tensors->items[i];
        hsize_t dims[WEIGHT_MAX_RANK];
        for (int axis = 0; axis < tensor->rank; axis++) dims[axis] = (hsize_t)tensor->dims[axis];
        written =
            put_dataset(group, tensor->name, H5T_IEEE_F32LE, tensor->rank, dims, tensor->values);
    }
    release(group);
    return written;
}

static bool put_checkpoint(hid_t file, const Checkpoint *checkpoint) {
    bool written = put_integer(file, "format_version", CHECKPOINT_FORMAT_VERSION) &&
                   put_integer(file, "step", checkpoint->step) &&
                   put_text(file, "written_by", "plykiln " PLYKILN_VERSION) &&
                   put_text(file, "config", config_text(checkpoint->config)) &&
                   put_text(file, "state", checkpoint->state ? checkpoint->state : "{}");
    for (int g = 0; written && g < CHECKPOINT_GROUP_COUNT; g++)
        written = put_group(file, GROUP_NAMES[g], &checkpoint->groups[g]);
    return written && H5Fflush(file, H5F_SCOPE_GLOBAL) >= 0;
}

/* Enough that the image is allocated once. */
static size_t estimate_image_bytes(const Checkpoint *checkpoint) {
    size_t bytes = CONFIG_MAX_BYTES;
    for (int g = 0; g < CHECKPOINT_GROUP_COUNT; g++)
        for (size_t i = 0; i < checkpoint->groups[g].count; i++)
            bytes += checkpoint->groups[g].items[i].count * sizeof(float) + KIB;
    return bytes;
}

Status checkpoint_hdf5_encode(const Checkpoint *checkpoint, ImageSink sink, const char *path,
                              Error *err) {
    const hid_t access = in_memory_access(estimate_image_bytes(checkpoint));
    const hid_t file = H5Fcreate(IMAGE_NAME, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    const ssize_t size = put_checkpoint(file, checkpoint) ? H5Fget_file_image(file, NULL, 0) : -1;
    void *handle =
        NULL; /* The address of the driver's pointer to its memory, which saves a copy. */
    const Status status =
        size > 0 && H5Fget_vfd_handle(file, access, &handle) >= 0
            ? sink(*(void **)handle, (size_t)size, path, err)
            : error_set(err, ERR_MEMORY, "%s: HDF5 could not build the checkpoint in memory", path);
    release(file);
    release(access);
    return status;
}

/* ---- Reading. These callbacks lend HDF5 the caller's image, which it would copy twice. ---- */

static void *lend_image(size_t size, H5FD_file_image_op_t op, void *image) {
    (void)size, (void)op;
    return image;
}

static void *skip_copy(void *to, const void *from, size_t size, H5FD_file_image_op_t op,
                       void *image) {
    (void)from, (void)size, (void)op, (void)image;
    return to;
}

static herr_t keep_image(void *memory, H5FD_file_image_op_t op, void *image) {
    (void)memory, (void)op, (void)image;
    return 0;
}

static void *share_context(void *image) { return image; }

static herr_t keep_context(void *image) {
    (void)image;
    return 0;
}

static hid_t open_image(void *image, size_t size) {
    H5FD_file_image_callbacks_t callbacks = {
        .image_malloc = lend_image,
        .image_memcpy = skip_copy,
        .image_free = keep_image,
        .udata_copy = share_context,
        .udata_free = keep_context,
        .udata = image,
    };
    const hid_t access = in_memory_access(MIB);
    const bool lent = H5Pset_file_image_callbacks(access, &callbacks) >= 0 &&
                      H5Pset_file_image(access, image, size) >= 0;
    const hid_t file = lent ? H5Fopen(IMAGE_NAME, H5F_ACC_RDONLY, access) : H5I_INVALID_HID;
    release(access);
    return file;
}

typedef struct {
    size_t bytes_left; /* Nothing is compressed, so the contents cannot outgrow the image. */
    Weights *tensors;
    Status status;
    Error *err;
} Hdf5Decoder;

static Status get_step(hid_t file, int64_t *step, Error *err) {
    const hid_t attribute = H5Aopen(file, "step", H5P_DEFAULT);
    const hid_t space = H5Aget_space(attribute);
    const bool found = H5Sget_simple_extent_npoints(space) == 1 &&
                       H5Aread(attribute, H5T_NATIVE_INT64, step) >= 0 && *step >= 0;
    release(space);
    release(attribute);
    return found ? OK : error_set(err, ERR_FORMAT, "the step is missing or damaged");
}

static Status get_text(const Hdf5Decoder *d, hid_t file, const char *name, char **text) {
    const hid_t set = H5Dopen2(file, name, H5P_DEFAULT);
    const hid_t type = H5Dget_type(set), space = H5Dget_space(set);
    const size_t size = H5Tget_size(type);
    const bool fits = H5Tget_class(type) == H5T_STRING && H5Tis_variable_str(type) == 0 &&
                      H5Sget_simple_extent_npoints(space) == 1 && size <= d->bytes_left;
    *text = fits ? calloc(size + 1, 1) : NULL;
    const bool found = *text && H5Dread(set, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, *text) >= 0;
    release(space);
    release(type);
    release(set);
    return found ? OK : error_set(d->err, ERR_FORMAT, "'%s' is missing or damaged", name);
}

static Status get_tensor(Hdf5Decoder *d, hid_t set, hid_t space, const char *name) {
    hsize_t extent[WEIGHT_MAX_RANK];
    int64_t dims[WEIGHT_MAX_RANK];
    const int rank = H5Sget_simple_extent_ndims(space);
    if (rank < 0 || rank > WEIGHT_MAX_RANK || H5Sget_simple_extent_dims(space, extent, NULL) < 0)
        return error_set(d->err, ERR_FORMAT, "'%s' is not a tensor", name);
    size_t bytes = sizeof(float);
    for (int axis = 0; axis < rank; axis++) {
        if (__builtin_mul_overflow(bytes, extent[axis], &bytes)) bytes = SIZE_MAX;
        dims[axis] = (int64_t)extent[axis];
    }
    if (bytes > d->bytes_left)
        return error_set(d->err, ERR_FORMAT, "'%s' is larger than the file", name);
    d->bytes_left -= bytes;
    float *values;
    TRY(weights_add(d->tensors, name, rank, dims, &values, d->err));
    if (H5Dread(set, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0)
        return error_set(d->err, ERR_FORMAT, "cannot read '%s'", name);
    return OK;
}

static herr_t visit_tensor(hid_t group, const char *name, const H5L_info_t *link, void *decoder) {
    Hdf5Decoder *d = decoder;
    const hid_t set = link->type == H5L_TYPE_HARD ? H5Dopen2(group, name, H5P_DEFAULT) : -1;
    const hid_t space = H5Dget_space(set);
    d->status = get_tensor(d, set, space, name);
    release(space);
    release(set);
    return d->status == OK ? 0 : 1;
}

static Status get_group(Hdf5Decoder *d, hid_t file, const char *name, Weights *tensors) {
    d->tensors = tensors;
    if (H5Literate_by_name(file, name, H5_INDEX_NAME, H5_ITER_INC, NULL, visit_tensor, d,
                           H5P_DEFAULT) < 0)
        return error_set(d->err, ERR_FORMAT, "'%s' is missing or damaged", name);
    return d->status;
}

static Status get_checkpoint(Hdf5Decoder *d, hid_t file, char **config, Checkpoint *out) {
    if (file < 0) return error_set(d->err, ERR_FORMAT, "HDF5 cannot open it");
    TRY(get_step(file, &out->step, d->err));
    TRY(get_text(d, file, "config", config));
    TRY(get_text(d, file, "state", &out->state));
    for (int g = 0; g < CHECKPOINT_GROUP_COUNT; g++)
        TRY(get_group(d, file, GROUP_NAMES[g], &out->groups[g]));
    return OK;
}

Status checkpoint_hdf5_decode(void *image, size_t size, const char *path, Checkpoint *out,
                              Error *err) {
    Hdf5Decoder decoder = {.bytes_left = size, .err = err};
    char *config = NULL;
    const hid_t file = open_image(image, size);
    Status status = error_prefix(err, get_checkpoint(&decoder, file, &config, out), "%s", path);
    release(file);
    if (status == OK) status = config_parse(config, path, NULL, 0, &out->config, err);
    free(config);
    return status;
}
