/* formats.h: the files that `import` reads and `export` writes. A new kind is a NetFormat, in a
 * file of this folder, and a row in formats.c. */
#pragma once
#include "base/buffer.h"
#include "base/options.h"
#include "model/net.h"

typedef struct {
    const char *name;   /* As --format takes it. */
    const char *suffix; /* Chooses it in place of --format. NULL if its files have none. */
    /* Makes a net of another tool's file; NULL if there is no need. `config` is that of --config,
     * which is given if and only if needs_config. Messages need not name the file. */
    Status (*read)(const char *path, const Config *config, Net **out, Error *err);
    bool needs_config; /* Its files do not say what net they hold. */
    /* Replaces the file in one step. "-" is standard output. */
    Status (*write)(const Net *net, const char *path, Error *err);
    bool quantises_nnue; /* `export` rounds an nnue first, unless told --float. */
    /* Optional: appends what a program must be told before it can read that net's file. */
    Status (*describe)(const Net *net, Buffer *out, Error *err);
} NetFormat;

extern const NetFormat format_safetensors, format_lc0;

/* By name, or if that is NULL by the path's ending. */
MUST_CHECK Status format_to_write(const char *name, const char *path, const NetFormat **out,
                                  Error *err);
/* By name, or if that is NULL by whether there is a config. */
MUST_CHECK Status format_to_read(const char *name, bool has_config, const NetFormat **out,
                                 Error *err);

/* Writes the net, and says so on standard output unless the net went there. `step` may be -1. */
MUST_CHECK Status format_write_and_report(const NetFormat *format, const Net *net, int64_t step,
                                          const char *path, bool json, Error *err);
/* What can be refused before any work. */
MUST_CHECK Status format_check_output(const char *path, const Invocation *call, Error *err);
