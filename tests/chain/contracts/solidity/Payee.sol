// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// A player that is a contract, and misbehaves when it is paid.
contract Payee {
    enum Habit {
        Accepts,
        WithdrawsAgain,
        Reverts
    }

    Habit public habit;
    uint256 public payments;
    bytes public refusal;

    function set_habit(Habit habit_) external {
        habit = habit_;
    }

    function forward(address target, bytes calldata data) external payable {
        (bool is_done, bytes memory reply) = target.call{value: msg.value}(data);
        if (is_done) return;
        assembly ("memory-safe") {
            revert(add(reply, 32), mload(reply))
        }
    }

    receive() external payable {
        require(habit != Habit.Reverts);
        if (payments++ == 0 && habit == Habit.WithdrawsAgain) {
            (bool is_done, bytes memory reply) = msg.sender.call(
                abi.encodeWithSignature("withdraw()")
            );
            if (!is_done) refusal = reply;
        }
    }
}
