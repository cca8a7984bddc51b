/* question.h: the chess on the client's side, all of it in the clear: from a position to the values
 * to encrypt, and from the decrypted values to a move. */
#pragma once
#include "chess/game.h"
#include "engine/fhe/description.h"

/* A net with a policy is asked about the position. One without is asked about its successors. */
typedef struct {
    Sample position;
    int board_count;
    Sample boards[CELLS];
    Move moves[CELLS]; /* What leads to each successor. */
    GameEnding ends[CELLS];
} FheQuestion;

typedef struct {
    Move move;
    float value; /* For the mover, from -1 to 1, and rounded: exact values would leak the key. */
    bool has_value;
} Answer;

/* The game's last position, with its history. Fails if there is no legal move. */
MUST_CHECK Status question_from_game(const FheDescription *description, const Game *game,
                                     FheQuestion *question, Error *err);
/* The same for a position whose history is in the sample; repetitions are then unknown. */
MUST_CHECK Status question_from_sample(const FheDescription *description, const Sample *position,
                                       FheQuestion *question, Error *err);
/* grid is [CELLS][the input's channels], and starts as zeros. */
MUST_CHECK Status question_encode(const FheDescription *description, const FheQuestion *question,
                                  double *grid, Error *err);

/* One prediction for each of the question's boards, from grid[CELLS][the output's channels]. */
MUST_CHECK Status question_decode(const FheDescription *description, const FheQuestion *question,
                                  const float *grid, Prediction *predictions, Error *err);
/* As much of a decrypted value as may be shown. */
float question_round(float value);
/* The temperature is model_choose_move's. */
Answer question_answer(const FheDescription *description, const FheQuestion *question,
                       const Prediction *predictions, float temperature, Rng *rng);
