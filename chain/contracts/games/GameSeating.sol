// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Ending, Result} from "../chess/Outcome.sol";
import {Record, Records} from "../chess/Record.sol";
import {AlreadyDone, BadKey, BadPlayers, NotTheCreator} from "../common/Errors.sol";
import {Time} from "../common/Time.sol";
import {Curve, Point} from "../proof/Curve.sol";
import {Game, GameStore, Progress, Seat, Stage} from "./GameStore.sol";
import {check_terms, Terms} from "./Terms.sol";

/// What a player brings to the table.
struct Entry {
    Point key;
    bytes32 seed_commitment;
}

/// Creating a game and filling its seats.
abstract contract GameSeating is GameStore {
    using Records for Record;

    event GameCreated(uint256 indexed game_id, address indexed white, address indexed black);
    event Joined(uint256 indexed game_id, address indexed player, uint8 side);

    /// Opponent 0 leaves the other seat to anyone.
    function start_game(
        bytes32 tag,
        Terms calldata terms,
        uint8 side,
        address opponent,
        Entry calldata entry
    ) external payable returns (uint256 game_id) {
        require(side < 2, BadPlayers());
        (address white, address black) = side == 0
            ? (msg.sender, opponent)
            : (opponent, msg.sender);
        game_id = create(tag, terms, white, black);
        sit(game_id, games[game_id], side, entry);
    }

    /// Pairs two players, who are bound to nothing until they join.
    function arrange_game(
        bytes32 tag,
        Terms calldata terms,
        address white,
        address black
    ) external returns (uint256 game_id) {
        require(white != address(0) && black != address(0), BadPlayers());
        game_id = create(tag, terms, white, black);
        games[game_id].deadline = Time.from_now(terms.window_s);
    }

    function join(uint256 game_id, Entry calldata entry) external payable {
        Game storage g = game_in(game_id, Stage.Seating);
        if (g.deadline != 0) Time.require_by(g.deadline);
        uint8 side = seat_for_sender(g);
        sit(game_id, g, side, entry);
        if (g.seats[side ^ 1].progress == Progress.Absent) return;

        if (g.terms.is_seeded) {
            g.stage = Stage.Salting;
            g.deadline = Time.from_now(g.terms.window_s);
        } else {
            begin_play(game_id, g);
        }
    }

    /// An arranged game has a deadline in place of this, so that its organiser cannot undo it.
    function cancel(uint256 game_id) external {
        Game storage g = game_in(game_id, Stage.Seating);
        require(msg.sender == g.creator && g.deadline == 0, NotTheCreator());
        finish(game_id, g, Result.Void, Ending.Cancelled);
    }

    function create(
        bytes32 tag,
        Terms calldata terms,
        address white,
        address black
    ) private returns (uint256 game_id) {
        check_terms(terms);
        require(white != black, BadPlayers());
        game_id = new_id(tag);
        Game storage g = games[game_id];
        g.terms = terms;
        g.record.begin();
        g.stage = Stage.Seating;
        g.creator = msg.sender;
        g.created_block = uint64(block.number);
        (g.seats[0].player, g.seats[0].clock_s) = (white, terms.base_s);
        (g.seats[1].player, g.seats[1].clock_s) = (black, terms.base_s);
        emit GameCreated(game_id, white, black);
    }

    function seat_for_sender(Game storage g) private view returns (uint8) {
        for (uint8 side = 0; side < 2; side++) {
            bool is_free = g.seats[side].player == address(0);
            if (is_free && g.seats[side ^ 1].player != msg.sender) return side;
        }
        return sender_side(g);
    }

    function sit(uint256 game_id, Game storage g, uint8 side, Entry calldata entry) private {
        Seat storage seat = g.seats[side];
        require(seat.progress == Progress.Absent, AlreadyDone());
        require_payment(uint256(g.terms.stake) + g.terms.deposit);
        seat.player = msg.sender;
        seat.progress = Progress.Seated;
        if (g.terms.is_sealed) set_key(seat, entry.key);
        if (g.terms.is_seeded) seat.seed_commitment = entry.seed_commitment;
        emit Joined(game_id, msg.sender, side);
    }
}

/// Nothing can be sealed to an unusable key, so its owner would win on time.
function set_key(Seat storage seat, Point memory key) {
    require(Curve.is_usable(key), BadKey());
    seat.key = key;
}
