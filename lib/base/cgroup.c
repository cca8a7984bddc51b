#include "base/cgroup.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/parse.h"

/* The file's first or second word. An absent file, "max" and "-1" all mean no limit, and give 0. */
static uint64_t read_number(const char *folder, const char *name, int index) {
    Path path;
    FILE *file =
        path_format(&path, NULL, "%s/%s", folder, name) == OK ? fopen(path.text, "re") : NULL;
    if (!file) return 0;
    char words[2][32];
    const int count = fscanf(file, "%31s %31s", words[0], words[1]);
    fclose(file);
    uint64_t number;
    return index < count && parse_u64(words[index], &number) ? number : 0;
}

static void limit_cores(CgroupLimits *limits, uint64_t quota, uint64_t period) {
    if (quota && period) limits->cores = MIN(limits->cores, (double)quota / (double)period);
}

static void limit_memory(CgroupLimits *limits, uint64_t bytes) {
    if (bytes) limits->memory_bytes = MIN(limits->memory_bytes, bytes);
}

static void read_group(const char *folder, CgroupLimits *limits) {
    limit_cores(limits, read_number(folder, "cpu.max", 0), read_number(folder, "cpu.max", 1));
    limit_cores(limits, read_number(folder, "cpu.cfs_quota_us", 0),
                read_number(folder, "cpu.cfs_period_us", 0));
    limit_memory(limits, read_number(folder, "memory.max", 0));
    limit_memory(limits, read_number(folder, "memory.limit_in_bytes", 0));
}

/* A line is ID:CONTROLLERS:GROUP. Version 1 mounts each hierarchy under its controllers' names, and
 * version 2 names none. A container may have its own group mounted as the root, while the line
 * still gives the host's path, which is one more reason to look at every folder on the way up. */
static void read_hierarchy(const char *root, char *line, CgroupLimits *limits) {
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    if (!line || (*controllers && !strstr(controllers, "cpu") && !strstr(controllers, "memory")))
        return;
    for (char *end = line + strcspn(line, "\n"); end; end = strrchr(line, '/')) {
        *end = '\0';
        Path folder;
        if (path_format(&folder, NULL, "%s/sys/fs/cgroup/%s%s", root, controllers, line) == OK)
            read_group(folder.text, limits);
    }
}

CgroupLimits cgroup_limits(const char *root) {
    CgroupLimits limits = {INFINITY, UINT64_MAX};
    Path path;
    if (path_format(&path, NULL, "%s/proc/self/cgroup", root) != OK) return limits;
    FILE *groups = fopen(path.text, "re");
    if (!groups) return limits;
    for (char line[PATH_MAX]; fgets(line, sizeof line, groups);)
        read_hierarchy(root, line, &limits);
    fclose(groups);
    return limits;
}
