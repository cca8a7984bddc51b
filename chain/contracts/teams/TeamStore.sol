// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Ending, GameEnded, Result, win_for} from "../chess/Outcome.sol";
import {Record} from "../chess/Record.sol";
import {NotAPlayer} from "../common/Errors.sol";
import {Ledger} from "../common/Ledger.sol";
import {Register} from "../common/Register.sol";
import {Time} from "../common/Time.sol";
import {Point} from "../proof/Curve.sol";

struct TeamTerms {
    uint96 stake;
    uint96 deposit; // Paid with each ballot, and lost if it is not opened.
    uint32 join_s;
    uint32 vote_s;
    uint32 open_s;
}

enum TeamStage {
    None,
    Joining,
    Voting,
    Opening,
    Over
}

// A set of members is the bits of a uint16.
uint256 constant MAX_TEAM_SIZE = 16;

struct Member {
    bool is_listed;
    uint8 side;
    uint8 place; // In the team's list.
    Point ballot;
}

struct TeamGame {
    TeamTerms terms;
    Record record;
    TeamStage stage; // Never Opening, which only the time tells from Voting: see stage_of.
    Result result;
    Ending ending;
    uint40 vote_deadline;
    uint40 deadline;
    uint16 cast;
    uint16 opened;
    uint16[2] joined;
    uint8[MAX_TEAM_SIZE] votes; // The move index of each opened ballot.
    address creator;
    uint64 created_block;
    address[][2] teams;
    mapping(address account => Member) roll;
}

struct TeamGameView {
    TeamTerms terms;
    TeamStage stage;
    Result result;
    Ending ending;
    uint256 ply;
    uint256 board;
    uint256 halfmove_clock;
    uint256 vote_deadline;
    uint256 deadline;
    uint16[2] joined;
    uint256 cast;
    uint256 opened;
    uint256 created_block;
    address creator;
}

/// The team games, what anyone may read of them, and how their money is shared.
abstract contract TeamStore is Ledger, Register {
    mapping(uint256 game_id => TeamGame) private games;

    function team_game_count() external view returns (uint256) {
        return last_id;
    }

    function team_game(uint256 game_id) external view returns (TeamGameView memory) {
        TeamGame storage g = find(game_id);
        return
            TeamGameView({
                terms: g.terms,
                stage: stage_of(g),
                result: g.result,
                ending: g.ending,
                ply: g.record.plies,
                board: g.record.board,
                halfmove_clock: g.record.halfmove_clock,
                vote_deadline: g.vote_deadline,
                deadline: g.deadline,
                joined: g.joined,
                cast: g.cast,
                opened: g.opened,
                created_block: g.created_block,
                creator: g.creator
            });
    }

    function members(uint256 game_id, uint256 side) external view returns (address[] memory) {
        return find(game_id).teams[side];
    }

    function ballot_of(uint256 game_id, address member) external view returns (Point memory) {
        return find(game_id).roll[member].ballot;
    }

    function find(uint256 game_id) internal view returns (TeamGame storage) {
        require_known(game_id);
        return games[game_id];
    }

    function stage_of(TeamGame storage g) internal view returns (TeamStage) {
        if (g.stage != TeamStage.Voting) return g.stage;
        bool is_closed =
            g.cast == everyone(g, g.record.plies & 1) || Time.has_passed(g.vote_deadline);
        return is_closed ? TeamStage.Opening : TeamStage.Voting;
    }

    function sender_in(TeamGame storage g) internal view returns (Member storage member) {
        member = g.roll[msg.sender];
        require(member.is_listed, NotAPlayer());
    }

    function everyone(TeamGame storage g, uint256 side) internal view returns (uint256) {
        return (1 << g.teams[side].length) - 1;
    }

    function includes(uint256 set, uint256 place) internal pure returns (bool) {
        return (set >> place) & 1 != 0;
    }

    /// The first member takes what does not divide.
    function share(address[] storage team, uint256 amount) internal {
        if (amount == 0) return;
        for (uint256 place = 0; place < team.length; place++) {
            award(team[place], amount / team.length + (place == 0 ? amount % team.length : 0));
        }
    }

    function finish(uint256 game_id, TeamGame storage g, Result result, Ending ending) internal {
        g.stage = TeamStage.Over;
        g.result = result;
        g.ending = ending;
        g.vote_deadline = 0;
        g.deadline = 0;
        for (uint256 side = 0; side < 2; side++) {
            address[] storage team = g.teams[side];
            if (result == win_for(side ^ 1)) {
                share(g.teams[side ^ 1], team.length * g.terms.stake);
                continue;
            }
            for (uint256 place = 0; place < team.length; place++) {
                if (includes(g.joined[side], place)) award(team[place], g.terms.stake);
            }
        }
        emit GameEnded(game_id, result, ending);
    }
}
