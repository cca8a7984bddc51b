// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Ending, Result} from "../chess/Outcome.sol";
import {Record, Records} from "../chess/Record.sol";
import {AlreadyDone, NoBallot, NotYourTurn, WrongPly, WrongStage} from "../common/Errors.sol";
import {Time} from "../common/Time.sol";
import {Point} from "../proof/Curve.sol";
import {Rules, Step} from "../Rules.sol";
import {Verifier} from "../Verifier.sol";
import {Member, TeamGame, TeamStage, TeamStore} from "./TeamStore.sol";

/// One move of a team: sealed ballots, their openings and the count.
abstract contract TeamBallots is TeamStore {
    using Records for Record;

    bytes32 private constant PROOF_PURPOSE = keccak256("plykiln ballot 1");

    Rules private immutable rules;
    Verifier private immutable verifier;

    event BallotCast(uint256 indexed game_id, address indexed member, uint256 ply);
    event BallotOpened(uint256 indexed game_id, address indexed member, uint256 ply, uint256 index);
    event BallotForfeited(uint256 indexed game_id, address indexed member, uint256 ply);

    constructor(Rules rules_, Verifier verifier_) {
        rules = rules_;
        verifier = verifier_;
    }

    function cast_ballot(
        uint256 game_id,
        uint256 ply,
        uint256[2] calldata ballot,
        uint256[] calldata ring
    ) external payable {
        TeamGame storage g = find(game_id);
        Member storage voter = require_voter(g, TeamStage.Voting, ply);
        require(!includes(g.cast, voter.place), AlreadyDone());
        require_payment(g.terms.deposit);
        bytes32 context = g.record.proof_context(PROOF_PURPOSE, game_id);
        verifier.check_ballot(context, g.record.move_count, ballot, ring);

        voter.ballot = Point(ballot[0], ballot[1]);
        g.cast |= uint16(1) << voter.place;
        if (g.cast == everyone(g, voter.side)) close_vote_in(g, 0);
        emit BallotCast(game_id, msg.sender, ply);
    }

    function open_ballot(uint256 game_id, uint256 ply, uint256 secret, uint256 index) external {
        TeamGame storage g = find(game_id);
        Member storage voter = require_voter(g, TeamStage.Opening, ply);
        require(includes(g.cast, voter.place), NoBallot());
        require(!includes(g.opened, voter.place), AlreadyDone());
        Time.require_by(g.deadline);
        verifier.check_nonce_opening(g.record.move_count, voter.ballot, secret, index);

        g.votes[voter.place] = uint8(index);
        g.opened |= uint16(1) << voter.place;
        award(msg.sender, g.terms.deposit);
        emit BallotOpened(game_id, msg.sender, ply, index);
        if (g.opened == g.cast) count_ballots(game_id, g);
    }

    function begin_vote(TeamGame storage g) internal {
        g.stage = TeamStage.Voting;
        g.cast = 0;
        g.opened = 0;
        close_vote_in(g, g.terms.vote_s);
    }

    function count_ballots(uint256 game_id, TeamGame storage g) internal {
        if (g.opened != g.cast) forfeit_unopened(game_id, g);
        if (g.opened == 0)
            return finish(game_id, g, g.record.timeout_result(rules), Ending.Timeout);

        Step memory step = rules.play_index(g.record.board, g.record.side_to_move(), winner(g));
        (Result result, Ending ending) = g.record.add(game_id, step);
        if (ending == Ending.None) begin_vote(g);
        else finish(game_id, g, result, ending);
    }

    function close_vote_in(TeamGame storage g, uint256 period_s) private {
        g.vote_deadline = Time.from_now(period_s);
        g.deadline = g.vote_deadline + g.terms.open_s;
    }

    function forfeit_unopened(uint256 game_id, TeamGame storage g) private {
        uint256 side = g.record.side_to_move();
        address[] storage team = g.teams[side];
        uint256 forfeited = 0;
        for (uint256 place = 0; place < team.length; place++) {
            if (!includes(g.cast & ~g.opened, place)) continue;
            forfeited += g.terms.deposit;
            emit BallotForfeited(game_id, team[place], g.record.plies);
        }
        share(g.teams[side ^ 1], forfeited);
    }

    /// The index with most votes. Of equals, the one that the earliest member chose.
    function winner(TeamGame storage g) private view returns (uint256 index) {
        uint256 opened = g.opened;
        uint256 most = 0;
        for (uint256 place = 0; opened >> place != 0; place++) {
            if (!includes(opened, place)) continue;
            uint256 choice = g.votes[place];
            uint256 count = 0;
            for (uint256 other = place; opened >> other != 0; other++) {
                if (includes(opened, other) && g.votes[other] == choice) count++;
            }
            if (count > most) (most, index) = (count, choice);
        }
    }

    function require_voter(
        TeamGame storage g,
        TeamStage stage,
        uint256 ply
    ) private view returns (Member storage voter) {
        require(ply == g.record.plies, WrongPly(g.record.plies));
        require(stage_of(g) == stage, WrongStage());
        voter = sender_in(g);
        require(voter.side == g.record.side_to_move(), NotYourTurn());
    }
}
