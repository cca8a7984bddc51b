#include "train/data/targets.h"

static const struct {
    LabelKind kind;
    const char *words;
} LABELS[] = {
    {LABEL_MOVE, "a move played"},
    {LABEL_BEST, "a best move (from plykiln-pgn2bin label)"},
    {LABEL_VISITS, "visit counts (from plykiln-engine selfplay)"},
    {LABEL_EVAL, "an eval (from plykiln-pgn2bin label)"},
    {LABEL_RESULT, "a game's result"},
};

static bool keeps_start_with(const Selector *selector, unsigned labels) {
    Board board;
    MoveList legal;
    Sample sample;
    board_start(&board);
    movegen_legal(&board, &legal);
    sample_from_board(&sample, &board);
    const Move move = legal.moves[0];
    if (labels & LABEL_MOVE) sample.move = sample.context.reply = move;
    if (labels & LABEL_BEST) sample.best = move;
    if (labels & LABEL_VISITS) sample.visits[sample.visit_count++] = (Visit){move, 1};
    if (labels & LABEL_EVAL) sample.eval = 0;
    if (labels & LABEL_RESULT) sample.outcome = OUTCOME_DRAW;
    sample.context.plies_left = (labels & LABEL_RESULT) != 0;
    return selector->keep(&sample, selector->context);
}

/* Asks the heads themselves, so that a new kind of head needs no entry here. */
static Selector with_labels(Selector selector, const Model *model) {
    for (size_t i = 0; i < COUNT_OF(LABELS); i++)
        if (keeps_start_with(&selector, LABELS[i].kind)) selector.labels |= LABELS[i].kind;
    if (keeps_start_with(&selector, 0) || keeps_start_with(&selector, ~selector.labels))
        selector.labels = 0;
    selector.drops_context = !model_info(model)->uses_context;
    return selector;
}

static bool suits_model(const Sample *sample, void *model) { return model_accepts(model, sample); }

static bool suits_head(const Sample *sample, void *context) {
    const ModelHead *head = context;
    return model_head_accepts(head->model, head->head, sample);
}

Selector targets_of_model(const Model *model) {
    return with_labels((Selector){.keep = suits_model, .context = (void *)model}, model);
}

Selector targets_of_head(const ModelHead *head) {
    return with_labels((Selector){.keep = suits_head, .context = (void *)head}, head->model);
}

void targets_describe(unsigned labels, Buffer *text) {
    const size_t start = text->size;
    for (size_t i = 0; i < COUNT_OF(LABELS); i++)
        if (labels & LABELS[i].kind)
            buffer_printf(text, "%s%s", text->size > start ? " or " : "", LABELS[i].words);
    if (labels == 0) buffer_puts(text, "its target");
}
