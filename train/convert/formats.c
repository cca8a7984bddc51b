#include "train/convert/formats.h"

#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/format.h"
#include "base/json.h"
#include "base/log.h"
#include "model/bullet_file.h"
#include "model/config_internal.h"
#include "model/nnue.h"
#include "model/onnx/onnx.h"

const NetFormat format_safetensors = {"safetensors", ".safetensors", .write = net_write,
                                      .quantises_nnue = true};
static const NetFormat format_onnx = {"onnx", ".onnx", .write = onnx_write};
static const NetFormat format_bullet = {"bullet", .read = bullet_file_read, .needs_config = true,
                                        .write = bullet_file_write,
                                        .describe = bullet_file_describe};

static const NetFormat *const formats[] = {&format_safetensors, &format_onnx, &format_lc0,
                                           &format_bullet};

static Status find_by_name(const char *name, bool to_read, const NetFormat **out, Error *err) {
    const char *names[COUNT_OF(formats)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (to_read && !formats[i]->read) continue;
        *out = formats[i];
        if (strcmp(name, formats[i]->name) == 0) return OK;
        names[count++] = formats[i]->name;
    }
    Buffer list = {0};
    config_list_words(&list, names, count);
    error_set(err, ERR_USAGE, "--format is '%s', but must be%s", name, buffer_text(&list));
    buffer_free(&list);
    return ERR_USAGE;
}

static const NetFormat *find_by_suffix(const char *path) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i]->suffix && path_has_suffix(path, formats[i]->suffix)) return formats[i];
    return NULL;
}

Status format_to_write(const char *name, const char *path, const NetFormat **out, Error *err) {
    const NetFormat *implied = find_by_suffix(path);
    *out = strcmp(path, "-") == 0 ? &format_safetensors : implied;
    if (name) TRY(find_by_name(name, false, out, err));
    if (!*out)
        return error_set(
            err, ERR_USAGE,
            "%s: an exported net's name ends in .safetensors or .onnx, or in .pb.gz for lc0; "
            "for another, give --format",
            path);
    if (implied && implied != *out)
        return error_set(err, ERR_USAGE, "%s: the name says %s, but the format is %s", path,
                         implied->name, (*out)->name);
    return OK;
}

Status format_to_read(const char *name, bool has_config, const NetFormat **out, Error *err) {
    *out = &format_lc0;
    for (size_t i = 0; has_config && i < COUNT_OF(formats); i++)
        if (formats[i]->needs_config) *out = formats[i];
    if (name) TRY(find_by_name(name, true, out, err));
    if ((*out)->needs_config == has_config) return OK;
    return error_set(err, ERR_USAGE, "%s files %s", (*out)->name,
                     has_config ? "say what net they hold; leave out --config"
                                : "do not say what net they hold; give --config");
}

Status format_check_output(const char *path, const Invocation *call, Error *err) {
    if (strcmp(path, "-") == 0 && call->json)
        return error_set(err, ERR_USAGE, "--json and -o - cannot share standard output");
    return file_refuse_overwrite(path, call->force, err);
}

static Status report(const Net *net, int64_t step, const char *path, const char *layout, bool json,
                     Error *err) {
    if (strcmp(path, "-") == 0) {
        fputs(layout, stderr);
        return OK;
    }
    struct stat info;
    if (stat(path, &info) != 0) return error_errno(err, "%s", path);
    const char *name = config_name(net_config(net));
    if (json)
        return json_print_line(
            stdout,
            json_pack("{s:o, s:o, s:o?, s:I, s:s*}", "path", json_text(path), "name",
                      json_text(name), "step", step >= 0 ? json_integer(step) : NULL, "bytes",
                      (json_int_t)info.st_size, "layout", *layout ? layout : NULL),
            err);
    printf("%s: %s, %s\n%s", path, name, format_bytes((double)info.st_size).text, layout);
    return OK;
}

Status format_write_and_report(const NetFormat *format, const Net *net, int64_t step,
                               const char *path, bool json, Error *err) {
    TRY(format->write(net, path, err));
    if (format->quantises_nnue && net_nnue_warning(net)) log_warning("%s", net_nnue_warning(net));
    Buffer layout = {0};
    Status status = format->describe ? format->describe(net, &layout, err) : OK;
    if (status == OK) status = report(net, step, path, buffer_text(&layout), json, err);
    buffer_free(&layout);
    return status;
}
