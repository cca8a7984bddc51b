// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Ending, PlayBegan, Result} from "./chess/Outcome.sol";
import {Record, Records} from "./chess/Record.sol";
import {AlreadyDone, BadPlayers, BadTerms, WrongPly, WrongStage} from "./common/Errors.sol";
import {Time} from "./common/Time.sol";
import {Rules} from "./Rules.sol";
import {TeamBallots} from "./teams/TeamBallots.sol";
import {MAX_TEAM_SIZE, Member, TeamGame, TeamStage, TeamTerms} from "./teams/TeamStore.sol";
import {Verifier} from "./Verifier.sol";

/// Games between two teams that vote on their moves. Members are named at the start, since a place
/// that anyone could take would go to the other side's friends.
contract Teams is TeamBallots {
    using Records for Record;

    event TeamGameCreated(uint256 indexed game_id, address indexed creator);
    event MemberJoined(uint256 indexed game_id, address indexed member, uint8 side);

    constructor(Rules rules_, Verifier verifier_) TeamBallots(rules_, verifier_) {}

    function create_team_game(
        bytes32 tag,
        TeamTerms calldata terms,
        address[] calldata white,
        address[] calldata black
    ) external returns (uint256 game_id) {
        require(Time.is_period(terms.join_s), BadTerms());
        require(Time.is_period(terms.vote_s) && Time.is_period(terms.open_s), BadTerms());
        game_id = new_id(tag);
        TeamGame storage g = find(game_id);
        g.terms = terms;
        g.record.begin();
        g.stage = TeamStage.Joining;
        g.deadline = Time.from_now(terms.join_s);
        g.creator = msg.sender;
        g.created_block = uint64(block.number);
        list_team(g, 0, white);
        list_team(g, 1, black);
        emit TeamGameCreated(game_id, msg.sender);
    }

    function join_team(uint256 game_id) external payable {
        TeamGame storage g = find(game_id);
        require(g.stage == TeamStage.Joining, WrongStage());
        Time.require_by(g.deadline);
        Member storage member = sender_in(g);
        require(!includes(g.joined[member.side], member.place), AlreadyDone());
        require_payment(g.terms.stake);

        g.joined[member.side] |= uint16(1) << member.place;
        emit MemberJoined(game_id, msg.sender, member.side);
        if (g.joined[0] == everyone(g, 0) && g.joined[1] == everyone(g, 1)) {
            begin_vote(g);
            emit PlayBegan(game_id);
        }
    }

    /// Goes on without whoever has missed the deadline. Open to anyone.
    function close_stage(uint256 game_id, uint256 ply) external {
        TeamGame storage g = find(game_id);
        require(g.stage != TeamStage.Over, WrongStage());
        require(ply == g.record.plies, WrongPly(g.record.plies));
        Time.require_after(g.deadline);
        if (g.stage == TeamStage.Joining) finish(game_id, g, Result.Void, Ending.NoShow);
        else count_ballots(game_id, g);
    }

    function list_team(TeamGame storage g, uint8 side, address[] calldata team) private {
        require(team.length >= 1 && team.length <= MAX_TEAM_SIZE, BadPlayers());
        for (uint8 place = 0; place < team.length; place++) {
            Member storage member = g.roll[team[place]];
            require(team[place] != address(0) && !member.is_listed, BadPlayers());
            (member.is_listed, member.side, member.place) = (true, side, place);
            g.teams[side].push(team[place]);
        }
    }
}
