/* command_client.c: keygen, encrypt and decrypt, which run where the position is. */
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "chess/fen.h"
#include "chess/move_text.h"
#include "engine/fhe/budget.h"
#include "engine/fhe/commands.h"
#include "engine/fhe/eval_key.h"
#include "engine/fhe/flags.h"
#include "engine/fhe/key_folder.h"
#include "engine/fhe/key_use.h"
#include "engine/fhe/ranges.h"
#include "engine/fhe/server.h"
#include "engine/uci/converse.h"

static KeyFolder folder;
static struct {
    const char *fen, *moves, *out, *query;
    double temperature;
} args = {.moves = ""};

#define KEYS_OPTION \
    { "keys", 0, "DIR", "The folder of keys", OPTION_TEXT(&folder.dir), .required = true }
#define PASSPHRASE_OPTION                                                              \
    {                                                                                  \
        "passphrase-file", 0, "FILE", "Its first line is the secret key's passphrase", \
            OPTION_TEXT(&folder.passphrase_file)                                       \
    }

static Status print_keys(const Invocation *call, const FheDescription *description, FheId key_id,
                         Error *err) {
    char set[CKKS_PARAMETERS_NAME_SIZE];
    ckks_parameters_name(&description->context->parameters, set);
    const uint32_t budget = fhe_budget(&description->context->parameters);
    if (call->json)
        return json_print_line(
            stdout,
            json_pack("{s:s,s:s,s:s,s:I,s:I}", "key_id", fhe_id_text(key_id).text, "net_id",
                      fhe_id_text(description->net_id).text, "parameters", set, "eval_key_bytes",
                      (json_int_t)eval_key_file_bytes(description), "decryptions",
                      (json_int_t)budget),
            err);
    printf("Key %.8s for %s, parameters %s, good for %u replies.\n"
           "Give %s/eval.key to the server, and keep the rest.\n",
           fhe_id_text(key_id).text, config_name(model_config(description->model)), set, budget,
           folder.dir);
    return OK;
}

static Status run_keygen(Invocation *call, Error *err) {
    Net *net = NULL;
    FheDescription *description = NULL;
    FheId key_id;
    folder.force = call->force;
    Status status = fhe_open_flags(FHE_OR_DESCRIPTION, &net, &description, err);
    if (status == OK && net) status = fhe_check_ranges(description, net, NULL, err);
    if (status == OK) status = key_folder_generate(&folder, description, &key_id, err);
    if (status == OK) status = print_keys(call, description, key_id, err);
    fhe_description_free(description);
    net_free(net);
    return status;
}

const Command command_fhe_keygen = {
    .name = "fhe keygen",
    .synopsis = "[--net NET] --keys DIR",
    .summary = "Make the keys for asking one net about encrypted positions",
    .details =
        "Writes secret.key, public.key, eval.key and net.json. NET may be the description that\n"
        "`fhe describe -o FILE.json` wrote, so a client needs no weights.",
    .example = "plykiln-engine fhe keygen --keys keys",
    .options = (const Option[]){KEYS_OPTION,
                                PASSPHRASE_OPTION,
                                {"passphrase", 0, NULL, "Ask on the terminal for a passphrase",
                                 OPTION_FLAG(&folder.ask_passphrase)},
                                {0}},
    .shared_options = fhe_net_flags,
    .refuses_seed = true,
    .run = run_keygen,
};

static const Option position_options[] = {
    KEYS_OPTION,
    {"fen", 0, "FEN", "The position", OPTION_TEXT(&args.fen), .required = true},
    {"moves", 0, "MOVES", "UCI moves played from the FEN; nets are stronger knowing the last two",
     OPTION_TEXT(&args.moves)},
    PASSPHRASE_OPTION,
    {0},
};

static Status read_position(Game *game, Error *err) {
    Board board;
    TRY(error_prefix(err, fen_parse(args.fen, &board, err), "--fen"));
    TRY(game_reset(game, &board, err));
    for (const char *at = args.moves; *(at += strspn(at, " "));) {
        const int length = (int)strcspn(at, " ");
        const Move move = move_from_uci(game_board(game), at, length);
        if (move == MOVE_NONE)
            return error_set(err, ERR_FORMAT, "--moves: '%.*s' is not legal there", length, at);
        TRY(game_push(game, move, err));
        at += length;
    }
    return OK;
}

typedef struct {
    FheDescription *description;
    FheClient client;
    Game game;
    FheQuestion question;
    Buffer file, query;
} Asking;

static Status asking_open(Asking *a, bool needs_secret, Error *err) {
    TRY(read_position(&a->game, err));
    TRY(key_folder_open(&folder, needs_secret, &a->description, &a->client, err));
    return question_from_game(a->description, &a->game, &a->question, err);
}

static void asking_close(Asking *a) {
    buffer_free(&a->file);
    buffer_free(&a->query);
    game_free(&a->game);
    fhe_client_free(&a->client);
    fhe_description_free(a->description);
}

static Status run_encrypt(Invocation *call, Error *err) {
    TRY(file_refuse_overwrite(args.out, call->force, err));
    Asking a = {0};
    Status status = asking_open(&a, false, err);
    if (status == OK && a.client.secret)
        status = key_use_record(folder.dir, &a.client, KEY_ASKS, err);
    if (status == OK) status = fhe_client_encrypt(&a.client, &a.question, &a.file, err);
    if (status == OK) status = file_write_atomic(args.out, a.file.data, a.file.size, err);
    if (status == OK && call->json)
        status = json_print_line(strcmp(args.out, "-") == 0 ? stderr : stdout,
                                 json_pack("{s:I}", "query_bytes", (json_int_t)a.file.size), err);
    asking_close(&a);
    return status;
}

const Command command_fhe_encrypt = {
    .name = "fhe encrypt",
    .synopsis = "--keys DIR --fen FEN -o QUERY",
    .summary = "Encrypt a position",
    .details = "Without secret.key in DIR it uses public.key, and the query is twice the size.",
    .example =
        "plykiln-engine fhe encrypt --keys keys --fen '4k3/8/8/8/8/8/4P3/4K3 w - -' -o query",
    .options = (const Option[]){{"out", 'o', "QUERY", "The file to write", OPTION_TEXT(&args.out),
                                 .required = true},
                                {0}},
    .shared_options = position_options,
    .refuses_seed = true,
    .run = run_encrypt,
};

static Status print_answer(const Invocation *call, const Game *game, Answer answer, Error *err) {
    char uci[MOVE_TEXT_SIZE], san[MOVE_TEXT_SIZE];
    move_to_uci(answer.move, board_needs_chess960(&game->boards[0]), uci);
    move_to_san(game_board(game), answer.move, san);
    const double value = round(100 * (double)answer.value) / 100 + 0.0;
    if (call->json)
        return json_print_line(stdout,
                               json_pack("{s:s,s:s,s:o}", "move", uci, "san", san, "value",
                                         json_number_or_null(answer.has_value ? value : NAN)),
                               err);
    printf("move   %s (%s)\n", uci, san);
    if (answer.has_value) printf("value  %+.2f for the side to move\n", value);
    return OK;
}

static Status decrypt(Asking *a, const char *path, Rng *rng, Answer *answer, Error *err) {
    TRY(asking_open(a, true, err));
    /* Room for a query, so that one given by mistake is named as such. */
    TRY(file_read_all(path, fhe_query_bytes(a->description), &a->file, err));
    if (args.query) TRY(file_read_all(args.query, fhe_query_bytes(a->description), &a->query, err));
    bool is_tied = false;
    Status status = fhe_client_check_reply(&a->client, &a->question, args.query ? &a->query : NULL,
                                           &a->file, &is_tied, err);
    TRY(error_prefix(err, status, "%s", path));
    /* Counted first, so that no failure or kill makes a decryption free. */
    TRY(key_use_record(folder.dir, &a->client, is_tied ? KEY_DECRYPTS : KEY_DECRYPTS_UNTAGGED,
                       err));
    status = fhe_client_answer(&a->client, &a->question, &a->file, (float)args.temperature, rng,
                               answer, err);
    if (status != OK && status != ERR_MEMORY)
        TRY(key_use_record(folder.dir, &a->client, KEY_REFUSED_A_REPLY, err));
    return error_prefix(err, status, "%s", path);
}

static Status run_decrypt(Invocation *call, Error *err) {
    Asking a = {0};
    Answer answer;
    Rng rng = rng_seeded(uci_seed(call), 0);
    Status status = decrypt(&a, call->operands[0], &rng, &answer, err);
    if (status == OK) status = print_answer(call, &a.game, answer, err);
    asking_close(&a);
    return status;
}

const Command command_fhe_decrypt = {
    .name = "fhe decrypt",
    .synopsis = "--keys DIR --fen FEN REPLY",
    .summary = "Read the server's reply, and choose a move",
    .details = "The value is the mover's probability of a win less that of a loss. Each run takes\n"
               "one of the key's decryptions, and a reply that decrypts to nonsense ends its use.",
    .example = "plykiln-engine fhe decrypt --keys keys --fen '4k3/8/8/8/8/8/4P3/4K3 w - -' reply",
    .options = (const Option[]){{"temperature", 0, "T", "Above 0, sample the move (default 0)",
                                 OPTION_REAL(&args.temperature, 0, 10)},
                                {"query", 0, "FILE", "The query that REPLY must answer",
                                 OPTION_TEXT(&args.query)},
                                {0}},
    .shared_options = position_options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run_decrypt,
};
