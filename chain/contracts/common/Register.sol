// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {NoSuchId, TagAlreadyUsed} from "./Errors.sol";

/// Hands out ids, one for each tag of each creator: a creation that is sent twice happens once,
/// and a client that crashed can find what it made.
abstract contract Register {
    mapping(address creator => mapping(bytes32 tag => uint256)) public id_of;
    uint256 internal last_id;

    function new_id(bytes32 tag) internal returns (uint256 id) {
        require(id_of[msg.sender][tag] == 0, TagAlreadyUsed(id_of[msg.sender][tag]));
        id = ++last_id;
        id_of[msg.sender][tag] = id;
    }

    function require_known(uint256 id) internal view {
        require(id >= 1 && id <= last_id, NoSuchId());
    }
}
