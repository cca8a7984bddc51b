#include "uci/identity.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/parse.h"
#include "uci/command.h"

#define NET_FILES "*.@(safetensors|h5|nnue|onnx|pb|pb.gz)"
/* What else decides the moves: other trainers' nets, and the code that an interpreter runs. */
#define OTHER_FILES "*.@(bin|net|nn|pt|pth|py|js|jar)"
#define NET_OPTIONS "@(*evalfile*|*weights*|*nnue*|*(-)net*|-w)"
#define SHELLS "@(sh|ash|bash|dash|ksh|zsh|fish|busybox)"

static bool fits(const char *pattern, const char *text) {
    return fnmatch(pattern, text, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* A file that cannot be read leaves the hash as it is: the engine will tell of it. */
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

static const char *without_flag(const char *word) {
    return *word == '-' && strchr(word, '=') ? strchr(word, '=') + 1 : word;
}

static uint64_t add_named_net(uint64_t hash, const char *word) {
    word = without_flag(word);
    return fnmatch(NET_FILES, word, FNM_EXTMATCH) == 0 ? add_file(hash, word) : hash;
}

static uint64_t hash_named(const char *command) {
    CommandWords argv;
    Path program;
    if (command_split(command, &argv, NULL) != OK || !command_find_program(argv.words[0], &program))
        return 0;
    uint64_t hash = add_file(0, program.text);
    for (char **word = argv.words + 1; *word; word++) hash = add_named_net(hash, *word);
    return hash;
}

static bool decides_moves(const char *option, const char *value) {
    return fits(NET_OPTIONS, option) || fits(NET_FILES, value) || fits(OTHER_FILES, value);
}

static uint64_t add_arguments(uint64_t hash, int pid, const Buffer *line) {
    const char *before = buffer_text(line), *end = before + line->size;
    for (const char *word; (word = before + strlen(before) + 1) < end; before = word) {
        const char *value = without_flag(word);
        Path path;
        hash = XXH64(word, strlen(word), hash);
        if (decides_moves(value == word ? before : word, value) &&
            path_format(&path, NULL, "/proc/%d/%s/%s", pid, *value == '/' ? "root" : "cwd",
                        value) == OK)
            hash = add_file(hash, path.text);
    }
    return hash;
}

/* 0 for a shell. */
static uint64_t hash_process(int pid) {
    char path[64];
    Path program = {0};
    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    if (readlink(path, program.text, sizeof program.text - 1) < 0 ||
        fits(SHELLS, path_basename(program.text)))
        return 0;
    uint64_t hash = add_file(0, path);
    Buffer line = {0};
    snprintf(path, sizeof path, "/proc/%d/cmdline", pid);
    if (file_read_all(path, MIB, &line, NULL) == OK) hash = add_arguments(hash, pid, &line);
    buffer_free(&line);
    return hash;
}

/* A sum, since the order of process ids means nothing. */
static uint64_t hash_group(pid_t group) {
    DIR *processes = opendir("/proc");
    if (!processes) return 0;
    uint64_t sum = 0;
    int64_t pid;
    for (const struct dirent *entry; (entry = readdir(processes));)
        if (parse_i64(entry->d_name, &pid) && pid != group && getpgid((pid_t)pid) == group)
            sum += hash_process((int)pid);
    closedir(processes);
    return sum;
}

EngineIdentity engine_identity(const char *command, const UciClient *client) {
    const uint64_t named = hash_named(command), running = hash_group(uci_process_group(client));
    /* With nothing behind it, the script is the engine. */
    return (EngineIdentity){named, running ? running : XXH64(command, strlen(command), named)};
}

void engine_identity_add_option(EngineIdentity *identity, const char *name, const char *value) {
    identity->named = add_named_net(identity->named, value);
    if (decides_moves(name, value)) identity->running = add_file(identity->running, value);
}
