// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

enum Ending {
    None,
    Checkmate,
    Stalemate,
    Repetition,
    FiftyMoves,
    InsufficientMaterial,
    Resignation,
    Timeout,
    AgreedDraw,
    NoShow,
    Cancelled,
    Abandoned
}

enum Result {
    None,
    WhiteWins,
    BlackWins,
    Draw,
    Void
}

function win_for(uint256 side) pure returns (Result) {
    return side == 0 ? Result.WhiteWins : Result.BlackWins;
}

event PlayBegan(uint256 indexed game_id);
event MovePlayed(uint256 indexed game_id, uint256 ply, uint16 move);
event GameEnded(uint256 indexed game_id, Result result, Ending ending);
