// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {AlreadyDone, InstallFailed, NotTheCreator} from "./common/Errors.sol";

/// The one address that players share. It deploys the other contracts with CREATE2, which makes
/// each address a hash of the creation code: a client that works the addresses out from its own
/// copy of that code need not trust the deployer, or this contract.
contract Directory {
    uint256 private constant PROTOCOL_VERSION = 1;

    address private immutable deployer = msg.sender;
    address[5] private parts;

    /// Parts are Rules, Verifier, Games, Tournaments and Teams; each is 0 until it is installed.
    function contracts() external view returns (uint256 version, address[5] memory) {
        return (PROTOCOL_VERSION, parts);
    }

    /// `code` ends with the constructor's arguments.
    function install(uint256 part, bytes memory code) external {
        require(msg.sender == deployer, NotTheCreator());
        require(parts[part] == address(0), AlreadyDone());
        address installed;
        assembly ("memory-safe") {
            installed := create2(0, add(code, 32), mload(code), 0)
        }
        require(installed != address(0), InstallFailed());
        parts[part] = installed;
    }
}
