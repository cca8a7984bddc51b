// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Result} from "./chess/Outcome.sol";
import {AlreadyDone, BadFormat, GameUnfinished, WrongRound, WrongStage} from "./common/Errors.sol";
import {Ledger} from "./common/Ledger.sol";
import {Register} from "./common/Register.sol";
import {Time} from "./common/Time.sol";
import {Games} from "./Games.sol";
import {check_terms, Terms} from "./games/Terms.sol";
import {RoundRobin} from "./tournaments/RoundRobin.sol";

struct Format {
    uint96 entry_fee;
    uint32 entry_s;
    uint8 seats;
    uint8 cycles;
    uint16[4] prizes;
}

enum TournamentStage {
    None,
    Entering,
    Running,
    Finished,
    CalledOff
}

struct Tournament {
    Format format;
    Terms terms;
    TournamentStage stage;
    uint8 round; // How many have been arranged.
    uint8 rounds;
    uint40 entry_deadline;
    uint256 pool;
    address organiser;
    uint64 created_block;
}

/// Round robins for a prize pool. The games are played in Games, and only their results are read.
/// Anyone may take each step, so nobody's absence holds up the rest, the organiser's included.
contract Tournaments is Ledger, Register {
    uint256 private constant MAX_SEATS = 16;
    uint256 private constant MAX_CYCLES = 4;

    Games private immutable games;
    mapping(uint256 id => Tournament) private tournaments;
    mapping(uint256 id => address[]) private entrants;
    mapping(uint256 id => uint256[]) private points;
    mapping(uint256 id => uint256[]) private game_ids;

    event TournamentCreated(uint256 indexed tournament_id, address indexed organiser);
    event Entered(uint256 indexed tournament_id, address indexed player);
    event Paired(
        uint256 indexed tournament_id,
        uint256 round,
        uint256 game_id,
        address white,
        address black
    );
    event PrizeAwarded(uint256 indexed tournament_id, address indexed player, uint256 amount);
    event TournamentEnded(uint256 indexed tournament_id, TournamentStage stage);

    constructor(Games games_) {
        games = games_;
    }

    function tournament_count() external view returns (uint256) {
        return last_id;
    }

    function tournament(uint256 id) external view returns (Tournament memory) {
        require_known(id);
        return tournaments[id];
    }

    function players(uint256 id) external view returns (address[] memory) {
        return entrants[id];
    }

    function scores(uint256 id) external view returns (uint256[] memory) {
        return points[id];
    }

    function games_of(uint256 id) external view returns (uint256[] memory) {
        return game_ids[id];
    }

    function create_tournament(
        bytes32 tag,
        Format calldata format,
        Terms calldata terms
    ) external payable returns (uint256 id) {
        check_format(format);
        // Now, because terms that Games refused later would lock the pool.
        check_terms(terms);
        id = new_id(tag);
        Tournament storage t = tournaments[id];
        t.format = format;
        t.terms = terms;
        t.stage = TournamentStage.Entering;
        t.rounds = uint8(RoundRobin.rounds_in_cycle(format.seats) * format.cycles);
        t.entry_deadline = Time.from_now(format.entry_s);
        t.pool = msg.value;
        t.organiser = msg.sender;
        t.created_block = uint64(block.number);
        emit TournamentCreated(id, msg.sender);
    }

    function enter(uint256 id) external payable {
        Tournament storage t = tournament_in(id, TournamentStage.Entering);
        Time.require_by(t.entry_deadline);
        address[] storage field = entrants[id];
        for (uint256 i = 0; i < field.length; i++) require(field[i] != msg.sender, AlreadyDone());
        require_payment(t.format.entry_fee);

        field.push(msg.sender);
        points[id].push(0);
        t.pool += msg.value;
        if (field.length == t.format.seats) t.stage = TournamentStage.Running;
        emit Entered(id, msg.sender);
    }

    function call_off(uint256 id) external {
        Tournament storage t = tournament_in(id, TournamentStage.Entering);
        Time.require_after(t.entry_deadline);
        address[] storage field = entrants[id];
        for (uint256 i = 0; i < field.length; i++) award(field[i], t.format.entry_fee);
        close(id, t, TournamentStage.CalledOff, field.length * t.format.entry_fee);
    }

    function advance(uint256 id, uint256 round) external {
        Tournament storage t = tournament_in(id, TournamentStage.Running);
        require(round == t.round, WrongRound(t.round));
        if (round != 0) score_round(id, t.format.seats, round - 1);
        if (round < t.rounds) arrange_round(id, t);
        else award_prizes(id, t);
    }

    function score_round(uint256 id, uint256 seats, uint256 round) private {
        uint256 tables = seats / 2;
        for (uint256 table = 0; table < tables; table++) {
            uint256 game_id = game_ids[id][round * tables + table];
            Result result = games.outcome(game_id);
            require(result != Result.None, GameUnfinished(game_id));
            if (result == Result.Void) continue;

            (uint256 white, uint256 black) = RoundRobin.pairing(seats, round, table);
            if (result != Result.BlackWins) points[id][white] += result == Result.Draw ? 1 : 2;
            if (result != Result.WhiteWins) points[id][black] += result == Result.Draw ? 1 : 2;
        }
    }

    function arrange_round(uint256 id, Tournament storage t) private {
        uint256 round = t.round++;
        for (uint256 table = 0; table < t.format.seats / 2; table++) {
            (uint256 first, uint256 second) = RoundRobin.pairing(t.format.seats, round, table);
            (address white, address black) = (entrants[id][first], entrants[id][second]);
            bytes32 tag = keccak256(abi.encode(id, round, table));
            uint256 game_id = games.arrange_game(tag, t.terms, white, black);
            game_ids[id].push(game_id);
            emit Paired(id, t.round, game_id, white, black);
        }
    }

    function award_prizes(uint256 id, Tournament storage t) private {
        uint256[] memory totals = points[id];
        uint16[4] memory shares = t.format.prizes;
        uint256 paid = 0;
        for (uint256 i = 0; i < totals.length; i++) {
            uint256 amount = RoundRobin.prize(t.pool, shares, totals, i);
            if (amount == 0) continue;
            award(entrants[id][i], amount);
            paid += amount;
            emit PrizeAwarded(id, entrants[id][i], amount);
        }
        close(id, t, TournamentStage.Finished, paid);
    }

    /// What the players were not paid goes back to the organiser.
    function close(uint256 id, Tournament storage t, TournamentStage stage, uint256 paid) private {
        t.stage = stage;
        award(t.organiser, t.pool - paid);
        emit TournamentEnded(id, stage);
    }

    function tournament_in(
        uint256 id,
        TournamentStage stage
    ) private view returns (Tournament storage t) {
        require_known(id);
        t = tournaments[id];
        require(t.stage == stage, WrongStage());
    }

    function check_format(Format calldata format) private pure {
        require(format.seats >= 2 && format.seats <= MAX_SEATS, BadFormat());
        require(format.cycles >= 1 && format.cycles <= MAX_CYCLES, BadFormat());
        require(Time.is_period(format.entry_s), BadFormat());
        uint256 total = 0;
        for (uint256 place = 0; place < format.prizes.length; place++) {
            uint256 share = format.prizes[place];
            require(place < format.seats || share == 0, BadFormat());
            require(place == 0 || share <= format.prizes[place - 1], BadFormat());
            total += share;
        }
        require(total == RoundRobin.WHOLE_POOL, BadFormat());
    }
}
