// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Ending, Result} from "../chess/Outcome.sol";
import {Record, Records} from "../chess/Record.sol";
import {BadProof, NoMovePending, NotYourTurn, WrongKindOfGame} from "../common/Errors.sol";
import {Time} from "../common/Time.sol";
import {Point} from "../proof/Curve.sol";
import {Rules, Step} from "../Rules.sol";
import {Verifier} from "../Verifier.sol";
import {set_key} from "./GameSeating.sol";
import {Game, GameStore, Stage} from "./GameStore.sol";

/// Open moves, sealed moves and their openings, and the clocks.
abstract contract GameMoves is GameStore {
    using Records for Record;

    bytes32 private constant PROOF_PURPOSE = keccak256("plykiln move 1");
    /// The ply, the opening (x, index) and the next key come before the proof proper.
    uint256 private constant HEADER_WORDS = 5;

    Rules internal immutable rules;
    Verifier private immutable verifier;

    event MoveSealed(uint256 indexed game_id, uint256 ply, uint256[4] encrypted_move);

    constructor(Rules rules_, Verifier verifier_) {
        rules = rules_;
        verifier = verifier_;
    }

    function play_move(uint256 game_id, uint256 ply, uint16 move) external {
        Game storage g = game_in(game_id, Stage.Playing);
        require(!g.terms.is_sealed, WrongKindOfGame());
        uint256 side = require_turn(g, ply);
        press_clock(g, side);
        publish(game_id, g, rules.play(g.record.board, side, move));
    }

    function submit_move(
        uint256 game_id,
        uint256[4] calldata encrypted_move,
        uint256[] calldata proof
    ) external {
        Game storage g = game_in(game_id, Stage.Playing);
        require(g.terms.is_sealed, WrongKindOfGame());
        require(proof.length >= HEADER_WORDS, BadProof());
        uint256 side = require_turn(g, proof[0]);
        if (g.is_pending) {
            open_pending(game_id, g, side, proof[1], proof[2]);
            if (g.stage == Stage.Over) return;
        }

        verifier.check_move(
            g.record.proof_context(PROOF_PURPOSE, game_id),
            g.record.move_count,
            g.seats[side ^ 1].key,
            encrypted_move,
            proof[HEADER_WORDS:]
        );
        set_key(g.seats[side], Point(proof[3], proof[4]));
        g.encrypted_move = encrypted_move;
        g.is_pending = true;
        press_clock(g, side);
        emit MoveSealed(game_id, proof[0], encrypted_move);
    }

    /// Has no deadline, because a timeout cannot be judged until the pending move is known.
    function open_move(uint256 game_id, uint256 ply, uint256 secret, uint256 index) external {
        Game storage g = game_in(game_id, Stage.Playing);
        require(g.is_pending, NoMovePending());
        require_ply(ply, g.record.plies);
        open_pending(game_id, g, sender_side(g), secret, index);
    }

    /// `secret` is r if the opener sent the move, and x if they received it.
    function open_pending(
        uint256 game_id,
        Game storage g,
        uint256 opener,
        uint256 secret,
        uint256 index
    ) private {
        uint256 mover = g.record.side_to_move();
        uint256 n = g.record.move_count;
        if (opener == mover) {
            Point memory c = Point(g.encrypted_move[0], g.encrypted_move[1]);
            verifier.check_nonce_opening(n, c, secret, index);
        } else {
            verifier.check_key_opening(n, g.seats[opener].key, g.encrypted_move, secret, index);
        }
        g.is_pending = false;
        publish(game_id, g, rules.play_index(g.record.board, mover, index));
    }

    function publish(uint256 game_id, Game storage g, Step memory step) private {
        (Result result, Ending ending) = g.record.add(game_id, step);
        if (ending != Ending.None) finish(game_id, g, result, ending);
    }

    function require_turn(Game storage g, uint256 ply) private view returns (uint256 side) {
        require_ply(ply, next_ply(g));
        side = ply & 1;
        require(msg.sender == g.seats[side].player, NotYourTurn());
        Time.require_by(g.deadline);
    }

    function press_clock(Game storage g, uint256 side) private {
        g.seats[side].clock_s = uint40(g.deadline - block.timestamp + g.terms.increment_s);
        g.deadline = Time.from_now(g.seats[side ^ 1].clock_s);
        g.draw_offers = 0;
    }
}
