/* team.h: runs a kernel on several threads. Shares of a sum are fixed, and sums are taken in member
 * order, so a given number of threads always gives the same bits. */
#pragma once
#include <stdatomic.h>
#include <stddef.h>

#include "nn/backend.h"

enum { TEAM_MAX_SIZE = 256 };

typedef struct {
    const float *parts[TEAM_MAX_SIZE]; /* For team_add_to. */
    atomic_size_t claimed;             /* For team_claim. */
} ThreadTeam;

typedef struct {
    size_t index, size;
    ThreadTeam *team;
} Member;

typedef struct {
    size_t begin, end;
} Range;

typedef void TeamBody(Member me, const void *context);

/* The most members that a team on this back end can have. */
size_t team_limit(const Backend *be);

/* How many members are worth waking for a job that takes one core about `cycles`: at least one.
 * Streaming kernels can count a cycle for each float that they read or write. */
size_t team_size_for(const Backend *be, size_t cycles);

/* Calls body on up to `size` threads, each with denormals flushed to zero, and waits for them. */
void team_run(size_t size, TeamBody *body, const void *context);

/* This member's part of [0, count), cut at multiples of `grain`. It may be empty. */
Range team_share(Member me, size_t count, size_t grain);

/* The next part of [0, count) that nobody has taken, or an empty one at the end, so that a slow
 * core takes less. Only for work whose result is the same whoever does it, and once in a team_run.
 */
Range team_claim(Member me, size_t count, size_t grain);

/* Every member must reach these two. */
void team_barrier(Member me);
/* total[i] += the sum of every member's part[i]. All must pass the same `total`. */
void team_add_to(Member me, float *total, const float *part, size_t count);
