// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {TooEarly, TooLate} from "./Errors.sol";

/// Deadlines. Their own second is in time.
library Time {
    uint256 internal constant LONGEST_S = 365 days;

    function is_period(uint256 period_s) internal pure returns (bool) {
        return period_s >= 1 && period_s <= LONGEST_S;
    }

    function from_now(uint256 period_s) internal view returns (uint40) {
        return uint40(block.timestamp + period_s);
    }

    function has_passed(uint256 deadline) internal view returns (bool) {
        return block.timestamp > deadline;
    }

    function require_by(uint256 deadline) internal view {
        require(!has_passed(deadline), TooLate(deadline));
    }

    function require_after(uint256 deadline) internal view {
        require(has_passed(deadline), TooEarly(deadline));
    }
}
