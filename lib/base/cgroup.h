/* cgroup.h: the limits that a container or a batch job puts on this process, from control groups of
 * either version. Each is the tightest from the process's own group up to the root. */
#pragma once
#include <stdint.h>

typedef struct {
    double cores;          /* The CPU quota, which may be a fraction. INFINITY without one. */
    uint64_t memory_bytes; /* UINT64_MAX without a limit. */
} CgroupLimits;

/* `root` is the folder that holds proc and sys: "" for the real ones. */
CgroupLimits cgroup_limits(const char *root);
