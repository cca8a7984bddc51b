// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {NothingToWithdraw, TransferFailed, WrongPayment} from "./Errors.sol";

/// Money leaves only when its owner asks for it, so a payee that reverts holds up nobody else.
abstract contract Ledger {
    mapping(address account => uint256) public credit;

    event Withdrawn(address indexed account, uint256 amount);

    function withdraw() external {
        uint256 amount = credit[msg.sender];
        require(amount != 0, NothingToWithdraw());
        // Before the transfer, so that a payee who calls back finds nothing.
        credit[msg.sender] = 0;
        emit Withdrawn(msg.sender, amount);
        (bool is_paid, ) = msg.sender.call{value: amount}("");
        require(is_paid, TransferFailed());
    }

    function award(address account, uint256 amount) internal {
        if (amount != 0) credit[account] += amount;
    }

    function require_payment(uint256 amount) internal view {
        require(msg.value == amount, WrongPayment(amount));
    }
}
