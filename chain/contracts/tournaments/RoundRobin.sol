// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// Pairings by the circle method, and prizes from the scores.
library RoundRobin {
    /// Prizes are shares of this.
    uint256 internal constant WHOLE_POOL = 10_000;

    function rounds_in_cycle(uint256 seats) internal pure returns (uint256) {
        return seats % 2 == 0 ? seats - 1 : seats;
    }

    /// `round` counts from 0, and `table` runs from 0 to `seats / 2 - 1`.
    function pairing(
        uint256 seats,
        uint256 round,
        uint256 table
    ) internal pure returns (uint256 white, uint256 black) {
        uint256 circle = rounds_in_cycle(seats);
        uint256 pivot = round % circle;
        // The pivot meets the player outside the circle. With odd seats there is none, and it rests.
        uint256 distance = table + (seats % 2);
        white = (pivot + distance) % circle;
        black = distance == 0 ? circle : (pivot + circle - distance) % circle;
        // Alternating along the circle makes each player's colours alternate too.
        uint256 swaps = (distance == 0 ? pivot : distance) + round / circle;
        if (swaps % 2 == 1) (white, black) = (black, white);
    }

    /// Players on one score split the prizes of the places that they fill. Rounds down.
    function prize(
        uint256 pool,
        uint16[4] memory shares,
        uint256[] memory scores,
        uint256 player
    ) internal pure returns (uint256) {
        uint256 ahead = 0;
        uint256 level = 0;
        for (uint256 other = 0; other < scores.length; other++) {
            if (scores[other] > scores[player]) ahead++;
            if (scores[other] == scores[player]) level++;
        }
        uint256 share = 0;
        for (uint256 place = ahead; place < ahead + level && place < shares.length; place++) {
            share += shares[place];
        }
        return (pool * share) / (WHOLE_POOL * level);
    }
}
