#include <math.h>

#include "base/cgroup.h"
#include "base/cpu.h"
#include "tests/support/test.h"

static void put(const char *root, const char *name, const char *text) {
    Error err;
    Path path;
    ASSERT_OK(path_format(&path, &err, "%s/%s", root, name), err);
    Path folder = path;
    *strrchr(folder.text, '/') = '\0';
    ASSERT_OK(dir_make(folder.text, &err), err);
    ASSERT_OK(file_write_atomic(path.text, text, strlen(text), &err), err);
}

#define V1_JOB "slurm/uid_0/job_7"
#define V2_JOB "system.slice/slurmstepd.scope/job_7"

static void finds_the_tightest_limits(void **state) {
    (void)state;
    static const struct {
        const char *why, *groups, *files[4][2];
        CgroupLimits want;
    } cases[] = {
        {"none",
         "0::/\n",
         {{"cpu.max", "max 100000\n"}, {"memory.max", "max\n"}},
         {INFINITY, UINT64_MAX}},
        {"a container, version 2",
         "0::/\n",
         {{"cpu.max", "250000 100000\n"}, {"memory.max", "4096\n"}},
         {2.5, 4096}},
        {"a container, version 1",
         "5:memory:/docker/ab\n4:cpu,cpuacct:/docker/ab\n0::/docker/ab\n",
         {{"cpu,cpuacct/cpu.cfs_quota_us", "150000\n"},
          {"cpu,cpuacct/cpu.cfs_period_us", "50000\n"},
          {"memory/memory.limit_in_bytes", "8192\n"}},
         {3, 8192}},
        {"SLURM, version 1",
         "9:name=systemd:/\n5:memory:/" V1_JOB "/step_0/task_0\n1:cpu:/\n",
         {{"memory/" V1_JOB "/memory.limit_in_bytes", "12288\n"},
          {"memory/" V1_JOB "/step_0/task_0/memory.limit_in_bytes", "9223372036854771712\n"},
          {"cpu/cpu.cfs_quota_us", "-1\n"},
          {"cpu/cpu.cfs_period_us", "100000\n"}},
         {INFINITY, 12288}},
        {"SLURM, version 2",
         "0::/" V2_JOB "/step_0/user/task_0\n",
         {{V2_JOB "/memory.max", "16384\n"},
          {V2_JOB "/step_0/user/memory.max", "32768\n"},
          {"system.slice/cpu.max", "400000 100000\n"}},
         {4, 16384}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Path root = test_path(cases[i].why);
        Error err;
        Path mount;
        ASSERT_OK(path_format(&mount, &err, "%s/sys/fs/cgroup", root.text), err);
        put(root.text, "proc/self/cgroup", cases[i].groups);
        for (size_t f = 0; f < 4 && cases[i].files[f][0]; f++)
            put(mount.text, cases[i].files[f][0], cases[i].files[f][1]);
        const CgroupLimits got = cgroup_limits(root.text);
        if (got.cores != cases[i].want.cores || got.memory_bytes != cases[i].want.memory_bytes)
            fail_msg("%s: %g cores, %g bytes", cases[i].why, got.cores, (double)got.memory_bytes);
    }
}

static void processes_share_only_the_cores_that_they_may_use(void **state) {
    (void)state;
    static const struct {
        const char *why;
        int first, count, users, processes;
        double quota;
        int want;
    } cases[] = {
        {"alone", 0, 8, 1, 1, INFINITY, 8},
        {"a quota is rounded down", 0, 64, 1, 1, 2.5, 2},
        {"but never to nothing", 0, 64, 1, 1, 0.5, 1},
        {"four ranks on a job's sixteen cores", 32, 16, 4, 4, INFINITY, 4},
        {"four ranks, each bound to its own eight", 8, 8, 1, 4, INFINITY, 8},
        {"six ranks, three to a socket", 0, 9, 3, 6, INFINITY, 3},
        {"four ranks under one quota", 0, 64, 4, 4, 8, 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CoreUsers mine = {0}, all = {0};
        for (int core = cases[i].first; core < cases[i].first + cases[i].count; core++) {
            mine.of_core[core] = 1;
            all.of_core[core] = cases[i].users;
        }
        const int got = cpu_share(&mine, &all, cases[i].quota / cases[i].processes);
        if (got != cases[i].want) fail_msg("%s: %d", cases[i].why, got);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_tightest_limits),
        cmocka_unit_test(processes_share_only_the_cores_that_they_may_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
