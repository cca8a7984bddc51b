// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {BadProof} from "../common/Errors.sol";

struct Point {
    uint256 x;
    uint256 y;
}

/// secp256k1. The EVM cannot multiply on it, but `ecrecover` gives the address of aG + bX for 3,000
/// gas, so products are compared by address. Degenerate input, which an honest prover never meets,
/// is refused with BadProof.
library Curve {
    uint256 internal constant P =
        0xfffffffffffffffffffffffffffffffffffffffffffffffffffffffefffffc2f;
    uint256 internal constant N =
        0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141;
    /// A second generator, hashed to the curve so that nobody knows its logarithm.
    uint256 private constant H_X =
        0x67151b92b4effc1ec883280bb4b176e74286a0efb39de075ae41e76afe0f9230;
    uint256 private constant H_Y =
        0x6e31f68358ef1244f7829333bdc7d19e11f7d0806b55b581ff86685b3def790e;

    function h() internal pure returns (Point memory) {
        return Point(H_X, H_Y);
    }

    /// On the curve, and with an x that `ecrecover` takes.
    function is_usable(Point memory a) internal pure returns (bool) {
        if (a.x >= N || a.y >= P) return false;
        return mulmod(a.y, a.y, P) == addmod(mulmod(mulmod(a.x, a.x, P), a.x, P), 7, P);
    }

    function is_scalar(uint256 value) internal pure returns (bool) {
        return value != 0 && value < N;
    }

    function address_of(Point memory a) internal pure returns (address) {
        return address(uint160(uint256(keccak256(abi.encode(a.x, a.y)))));
    }

    /// The address of aG + bX, for X on the curve and a below N.
    function combine(uint256 a, uint256 b, Point memory x) internal view returns (address) {
        return combine(a, b, x.x, x.y);
    }

    function combine(
        uint256 a,
        uint256 b,
        uint256 x,
        uint256 y
    ) internal view returns (address sum) {
        // Recovery from (z, v, r, s) computes (sR - zG) / r, where R is the point whose x is r.
        assembly ("memory-safe") {
            let input := mload(0x40)
            mstore(input, mulmod(sub(N, a), x, N))
            mstore(add(input, 32), add(27, and(y, 1)))
            mstore(add(input, 64), x)
            mstore(add(input, 96), mulmod(b, x, N))
            mstore(0, 0) // A failure writes nothing.
            pop(staticcall(gas(), 1, input, 128, 0, 32))
            sum := mload(0)
        }
        require(sum != address(0), BadProof());
    }

    function times(uint256 b, Point memory x) internal view returns (address) {
        return combine(0, b, x);
    }

    function times_g(uint256 a) internal view returns (address) {
        Point memory g = Point(
            0x79be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798,
            0x483ada7726a3c4655da4fbfc0e1108a8fd17b448a68554199c47d08ffb10d4b8
        );
        return times(a, g);
    }

    function add(Point memory a, Point memory b) internal view returns (Point memory sum) {
        uint256 slope = mulmod(minus(b.y, a.y), invert(minus(b.x, a.x)), P);
        sum.x = minus(minus(mulmod(slope, slope, P), a.x), b.x);
        sum.y = minus(mulmod(slope, minus(a.x, sum.x), P), a.y);
    }

    /// C - H, C - 2H, ..., C - nH, as three words each: x, y and scratch. The walk is in Jacobian
    /// coordinates, where each Z is the last one times a known factor, so one inversion serves every
    /// point on the way back. This runs for every legal move, and in assembly costs far less.
    function descend(Point memory c, uint256 n) internal view returns (uint256[] memory points) {
        points = new uint256[](3 * n);
        uint256 inverse = invert(walk_down(c.x, c.y, points));
        assembly ("memory-safe") {
            let first := add(points, 32)
            for {
                let point := add(first, mul(n, 96))
            } gt(point, first) {} {
                point := sub(point, 96)
                let squared := mulmod(inverse, inverse, P)
                mstore(point, mulmod(mload(point), squared, P))
                let y := add(point, 32)
                mstore(y, mulmod(mload(y), mulmod(squared, inverse, P), P))
                inverse := mulmod(inverse, mload(add(point, 64)), P)
            }
        }
    }

    /// C - nH alone, for n above 0.
    function descend_to(Point memory c, uint256 n) internal view returns (Point memory) {
        uint256[] memory points = new uint256[](3 * n);
        uint256 inverse = invert(walk_down(c.x, c.y, points));
        uint256 squared = mulmod(inverse, inverse, P);
        uint256 cubed = mulmod(squared, inverse, P);
        return Point(mulmod(points[3 * n - 3], squared, P), mulmod(points[3 * n - 2], cubed, P));
    }

    /// Subtracts H again and again, noting X, Y and the factor by which Z grew. Returns the last Z,
    /// which is 0 if the walk met H or -H.
    function walk_down(
        uint256 x,
        uint256 y,
        uint256[] memory points
    ) private pure returns (uint256 z) {
        assembly ("memory-safe") {
            z := 1
            let point := add(points, 32)
            for {
                let end := add(point, shl(5, mload(points)))
            } lt(point, end) {
                point := add(point, 96)
            } {
                let z2 := mulmod(z, z, P)
                let dx := addmod(mulmod(H_X, z2, P), sub(P, x), P)
                let dy := sub(P, addmod(mulmod(H_Y, mulmod(z2, z, P), P), y, P))
                z := mulmod(z, dx, P)
                mstore(add(point, 64), dx)

                let dx2 := mulmod(dx, dx, P)
                let dx3 := mulmod(dx2, dx, P)
                let scaled_x := mulmod(x, dx2, P)
                x := addmod(addmod(scaled_x, scaled_x, P), dx3, P)
                x := addmod(mulmod(dy, dy, P), sub(P, x), P)
                y := sub(P, mulmod(y, dx3, P))
                y := addmod(mulmod(dy, addmod(scaled_x, sub(P, x), P), P), y, P)
                mstore(point, x)
                mstore(add(point, 32), y)
            }
        }
    }

    /// For b below P.
    function minus(uint256 a, uint256 b) private pure returns (uint256) {
        unchecked {
            return addmod(a, P - b, P);
        }
    }

    /// By Fermat's little theorem, on the precompile for modular powers.
    function invert(uint256 a) private view returns (uint256) {
        require(a != 0, BadProof());
        (bool is_done, bytes memory power) = address(5).staticcall(
            abi.encode(32, 32, 32, a, P - 2, P)
        );
        require(is_done, BadProof());
        return abi.decode(power, (uint256));
    }
}
