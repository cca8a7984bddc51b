// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

// Every way in which a call is refused.

// Setting up.
error BadTerms();
error BadFormat();
error BadPlayers();
error BadKey();
error TagAlreadyUsed(uint256 id);
error NoSuchId();
error WrongPayment(uint256 expected);

// Who may act.
error NotAPlayer();
error NotTheCreator();
error NotYourTurn();
error AlreadyDone();

// When they may act.
error WrongStage();
error WrongPly(uint256 expected);
error WrongRound(uint256 expected);
error TooEarly(uint256 deadline);
error TooLate(uint256 deadline);
error NoDeadline();
error GameUnfinished(uint256 game_id);

// Moves and secrets.
error IllegalMove();
error WrongKindOfGame();
error BadProof();
error FalseOpening();
error NoMovePending();
error MoveStillSealed();
error NoBallot();
error NoSeedOwed();

// Payment and deployment.
error NothingToWithdraw();
error TransferFailed();
error InstallFailed();
