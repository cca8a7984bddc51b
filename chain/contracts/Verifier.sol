// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {BadProof, FalseOpening} from "./common/Errors.sol";
import {Curve, Point} from "./proof/Curve.sol";

/// Checks that (C, D) = (rG + (i+1)H, rP) for some i below n, and later checks a claim of what i
/// was. Every check reverts on failure. docs/chain-protocol.md has the transcript.
contract Verifier {
    using Curve for Point;

    /// A, B, cC, cD, z1 and z2 come before the ring.
    uint256 private constant LINK_WORDS = 10;

    /// `key` must be a usable point.
    function check_move(
        bytes32 context,
        uint256 n,
        Point memory key,
        uint256[4] calldata encrypted_move,
        uint256[] calldata proof
    ) external view {
        require(proof.length > LINK_WORDS, BadProof());
        Point memory c = usable(encrypted_move[0], encrypted_move[1]);
        Point memory d = usable(encrypted_move[2], encrypted_move[3]);
        Point memory a = usable(proof[0], proof[1]);
        Point memory b = usable(proof[2], proof[3]);
        bytes32 transcript = keccak256(abi.encode(context, n, key, c, d, a, b));
        check_ring(transcript, n, c, proof[LINK_WORDS:]);

        // The ring says nothing of D. This shows that it has C's own r, so the key's holder can
        // read the move.
        uint256 challenge = uint256(keccak256(abi.encode(transcript, proof[LINK_WORDS]))) % Curve.N;
        (uint256 z1, uint256 z2) = (scalar(proof[8]), scalar(proof[9]));
        address commitment_side = add_multiple(a, challenge, c, usable(proof[4], proof[5]));
        address handle_side = add_multiple(b, challenge, d, usable(proof[6], proof[7]));
        require(commitment_side == Curve.combine(z1, z2, Curve.h()), BadProof());
        require(handle_side == Curve.times(z1, key), BadProof());
    }

    function check_ballot(
        bytes32 context,
        uint256 n,
        uint256[2] calldata ballot,
        uint256[] calldata ring
    ) external view {
        Point memory c = usable(ballot[0], ballot[1]);
        check_ring(keccak256(abi.encode(context, n, c)), n, c, ring);
    }

    /// The sender's opening of a C that passed with this n.
    function check_nonce_opening(
        uint256 n,
        Point memory c,
        uint256 r,
        uint256 index
    ) external view {
        require(index < n && Curve.is_scalar(r), FalseOpening());
        require(Curve.times_g(r) == c.descend_to(index + 1).address_of(), FalseOpening());
    }

    /// The receiver's opening of a move that passed with this n and key.
    function check_key_opening(
        uint256 n,
        Point memory key,
        uint256[4] calldata encrypted_move,
        uint256 x,
        uint256 index
    ) external view {
        require(index < n && Curve.is_scalar(x), FalseOpening());
        require(Curve.times_g(x) == key.address_of(), FalseOpening());
        Point memory c = Point(encrypted_move[0], encrypted_move[1]);
        Point memory d = Point(encrypted_move[2], encrypted_move[3]);
        require(Curve.times(x, c.descend_to(index + 1)) == d.address_of(), FalseOpening());
    }

    /// Each challenge comes from the link before it, so the ring closes only for a prover who knows
    /// one member's logarithm.
    function check_ring(
        bytes32 transcript,
        uint256 n,
        Point memory c,
        uint256[] calldata ring
    ) private view {
        require(n != 0 && ring.length == n + 1, BadProof());
        uint256[] memory members = c.descend(n);
        uint256 challenge = scalar(ring[0]);
        for (uint256 j = 0; j < n; j++) {
            unchecked {
                (uint256 x, uint256 y) = (members[3 * j], members[3 * j + 1]);
                address link = Curve.combine(scalar(ring[j + 1]), challenge, x, y);
                challenge = next_challenge(transcript, j, link);
            }
        }
        require(challenge == ring[0], BadProof());
    }

    /// The address of `base + factor * point`, given the prover's word for the product.
    function add_multiple(
        Point memory base,
        uint256 factor,
        Point memory point,
        Point memory product
    ) private view returns (address) {
        require(Curve.times(factor, point) == product.address_of(), BadProof());
        return base.add(product).address_of();
    }

    /// `keccak256(abi.encode(transcript, j, link))` as a scalar, without taking memory for it.
    function next_challenge(
        bytes32 transcript,
        uint256 j,
        address link
    ) private pure returns (uint256 hash) {
        assembly ("memory-safe") {
            let words := mload(0x40)
            mstore(words, transcript)
            mstore(add(words, 32), j)
            mstore(add(words, 64), shr(96, shl(96, link)))
            hash := keccak256(words, 96)
        }
        return hash % Curve.N;
    }

    function usable(uint256 x, uint256 y) private pure returns (Point memory point) {
        point = Point(x, y);
        require(point.is_usable(), BadProof());
    }

    function scalar(uint256 value) private pure returns (uint256) {
        require(Curve.is_scalar(value), BadProof());
        return value;
    }
}
