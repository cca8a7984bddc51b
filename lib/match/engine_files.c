#include "match/engine_files.h"

#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include <sys/stat.h>

#include "uci/command.h"

/* A file that cannot be read leaves the hash as it is: starting the engine will tell of it. */
static uint64_t add_file(uint64_t hash, const char *path) {
    struct stat info;
    FILE *stream = stat(path, &info) == 0 && S_ISREG(info.st_mode) ? fopen(path, "re") : NULL;
    if (!stream) return hash;
    char block[1 << 16];
    for (size_t size; (size = fread(block, 1, sizeof block, stream)) > 0;)
        hash = XXH64(block, size, hash);
    fclose(stream);
    return hash;
}

static uint64_t add_if_net(uint64_t hash, const char *word) {
    static const char *const suffixes[] = {".safetensors", ".h5", ".nnue",
                                           ".onnx",        ".pb", ".pb.gz"};
    if (*word == '-' && strchr(word, '=')) word = strchr(word, '=') + 1;
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (path_has_suffix(word, suffixes[i])) return add_file(hash, word);
    return hash;
}

uint64_t engine_files_fingerprint(const Entrant *engine) {
    CommandWords argv;
    Path program;
    if (command_split(engine->source, &argv, NULL) != OK ||
        !command_find_program(argv.words[0], &program))
        return 0;
    uint64_t hash = add_file(0, program.text);
    for (char **word = argv.words + 1; *word; word++) hash = add_if_net(hash, *word);
    for (int i = 0; i < engine->option_count; i++)
        hash = add_if_net(hash, engine->options[i].value);
    return hash;
}
