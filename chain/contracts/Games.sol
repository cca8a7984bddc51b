// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Ending, Result, win_for} from "./chess/Outcome.sol";
import {Record, Records} from "./chess/Record.sol";
import {AlreadyDone, MoveStillSealed, NoDeadline, WrongStage} from "./common/Errors.sol";
import {Time} from "./common/Time.sol";
import {GameMoves} from "./games/GameMoves.sol";
import {GameSeating} from "./games/GameSeating.sol";
import {GameSeeds} from "./games/GameSeeds.sol";
import {Game, Progress, Stage} from "./games/GameStore.sol";
import {Rules} from "./Rules.sol";
import {Verifier} from "./Verifier.sol";

/// Two-player games for a stake. This file has the endings that are not on the board; between
/// them they let one player leave any stage without the other's help.
contract Games is GameSeating, GameSeeds, GameMoves {
    using Records for Record;

    uint8 private constant BOTH_SIDES = 3;

    event DrawOffered(uint256 indexed game_id, uint256 ply, uint8 side);

    constructor(Rules rules_, Verifier verifier_) GameMoves(rules_, verifier_) {}

    /// Accepting is offering too. Naming the ply keeps a late offer from meeting another position.
    function offer_draw(uint256 game_id, uint256 ply) external {
        Game storage g = game_in(game_id, Stage.Playing);
        uint8 side = sender_side(g);
        require_ply(ply, next_ply(g));
        Time.require_by(g.deadline);
        require((g.draw_offers >> side) & 1 == 0, AlreadyDone());
        g.draw_offers |= uint8(1) << side;
        emit DrawOffered(game_id, ply, side);
        if (g.draw_offers == BOTH_SIDES) finish(game_id, g, Result.Draw, Ending.AgreedDraw);
    }

    function resign(uint256 game_id) external {
        require_known(game_id);
        Game storage g = games[game_id];
        require(g.stage == Stage.Salting || g.stage == Stage.Playing, WrongStage());
        finish(game_id, g, win_for(sender_side(g) ^ 1), Ending.Resignation);
    }

    /// Open to anyone, so that a tournament can go on when both players of a game have left.
    function claim_timeout(uint256 game_id) external {
        require_known(game_id);
        Game storage g = games[game_id];
        require(g.stage != Stage.Over, WrongStage());
        require(g.deadline != 0, NoDeadline());
        Time.require_after(g.deadline);

        if (g.stage != Stage.Playing) {
            finish(game_id, g, no_show_result(g), Ending.NoShow);
        } else if (!g.is_pending) {
            finish(game_id, g, g.record.timeout_result(rules), Ending.Timeout);
        } else {
            require(Time.has_passed(uint256(g.deadline) + g.terms.window_s), MoveStillSealed());
            finish(game_id, g, Result.Void, Ending.Abandoned);
        }
    }

    function no_show_result(Game storage g) private view returns (Result) {
        Progress white = g.seats[0].progress;
        Progress black = g.seats[1].progress;
        return white == black ? Result.Void : win_for(white > black ? 0 : 1);
    }
}
