// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {BadTerms} from "../common/Errors.sol";
import {Time} from "../common/Time.sol";

struct Terms {
    uint96 stake;
    uint96 deposit; // Lost by a player who does not open their seed.
    uint32 base_s;
    uint32 increment_s;
    uint32 window_s; // For each step that is not a move.
    bool is_sealed;
    bool is_seeded;
}

function check_terms(Terms calldata terms) pure {
    require(Time.is_period(terms.base_s) && Time.is_period(terms.window_s), BadTerms());
    require(terms.increment_s <= Time.LONGEST_S, BadTerms());
    require(terms.is_seeded || terms.deposit == 0, BadTerms());
}
