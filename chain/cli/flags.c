#include "chain/cli/flags.h"

TermsFlags terms_flags = {.clock_s = 3600, .increment_s = 60, .window_s = 3600};
ChooserFlags chooser_flags;

Status flags_read_terms(Terms *terms, Error *err) {
    const TermsFlags *flags = &terms_flags;
    *terms = (Terms){.is_sealed = flags->sealed, .is_seeded = flags->seeded};
    if (flags->deposit && !flags->seeded)
        return error_set(err, ERR_USAGE, "--deposit backs a seed, so it needs --seeded");
    TRY(frame_ether("stake", flags->stake, &terms->stake_wei, err));
    TRY(frame_ether("deposit", flags->deposit, &terms->deposit_wei, err));
    TRY(frame_period("clock", flags->clock_s, 1, &terms->base_s, err));
    TRY(frame_period("increment", flags->increment_s, 0, &terms->increment_s, err));
    return frame_period("window", flags->window_s, 1, &terms->window_s, err);
}

Status flags_read_chooser(const Invocation *call, ChooserOptions *options, Error *err) {
    const ChooserFlags *flags = &chooser_flags;
    if (flags->fhe && flags->net)
        return error_set(err, ERR_USAGE, "--fhe plays with the server's net, so it takes no --net");
    *options = (ChooserOptions){.net = flags->net ? flags->net : NET_DEFAULT,
                                .fhe_url = flags->fhe,
                                .search = search_options_default(),
                                .nodes = (uint64_t)flags->nodes,
                                .movetime_ms = flags->movetime_ms,
                                .max_plies = (uint64_t)flags->max_plies,
                                .has_seed = call->seed_given,
                                .seed = call->seed};
    if (call->threads_given) options->search.threads = call->threads;
    return player_apply_settings(&flags->options, &options->search, err);
}

Status flags_open_chooser(const Invocation *call, Chooser *chooser, Error *err) {
    ChooserOptions options;
    *chooser = (Chooser){0};
    TRY(flags_read_chooser(call, &options, err));
    return chooser_open(chooser, &options, err);
}
