/* bench_loader DIR: prints how many shuffled samples the loader delivers in a second of CPU. */
#include <stdio.h>

#include "base/clock.h"
#include "shard/loader.h"

enum { BATCH = 256, SAMPLES = 1 << 25 };

static Status measure(const Dataset *dataset, Error *err) {
    static Sample batch[BATCH];
    Loader *loader;
    const double start_s = clock_cpu_s();
    Status status = loader_open(
        dataset, &(LoaderOptions){.split = SPLIT_ALL, .seed = 1, .selector.drops_context = true},
        &loader, err);
    for (int done = 0; done < SAMPLES && status == OK; done += BATCH)
        status = loader_next(loader, batch, BATCH, err);
    if (status == OK) printf("%.0f\n", SAMPLES / (clock_cpu_s() - start_s));
    loader_close(loader);
    return status;
}

int main(int argc, char **argv) {
    Dataset *dataset = NULL;
    Error err = {"usage: bench_loader DIR"};
    const bool is_fine =
        argc == 2 && dataset_open(argv[1], &dataset, &err) == OK && measure(dataset, &err) == OK;
    if (!is_fine) fprintf(stderr, "%s\n", err.message);
    dataset_close(dataset);
    return !is_fine;
}
