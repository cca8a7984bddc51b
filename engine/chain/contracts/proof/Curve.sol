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
    uint256 internal constant P = 2 ** 256 - 2 ** 32 - 977;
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

    /// The address of aG + bX, for X on the curve.
    function combine(uint256 a, uint256 b, Point memory x) internal pure returns (address sum) {
        // Recovery computes (sR - zG) / r, where r is R's own x.
        unchecked {
            uint256 z = mulmod(N - (a % N), x.x, N);
            uint256 s = mulmod(b, x.x, N);
            sum = ecrecover(bytes32(z), uint8(27 + (x.y & 1)), bytes32(x.x), bytes32(s));
        }
        require(sum != address(0), BadProof());
    }

    function times(uint256 b, Point memory x) internal pure returns (address) {
        return combine(0, b, x);
    }

    function times_g(uint256 a) internal pure returns (address) {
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

    /// C - H, C - 2H, ..., C - nH. The walk is in Jacobian coordinates, where each Z is the last
    /// one times a known factor, so one inversion serves every point on the way back.
    function descend(Point memory c, uint256 n) internal view returns (Point[] memory points) {
        points = new Point[](n);
        uint256[] memory factors = new uint256[](n);
        uint256 z = 1;
        for (uint256 j = 0; j < n; j++) {
            uint256 factor = subtract_h(c, z, points[j]);
            factors[j] = factor;
            z = mulmod(z, factor, P);
            c = points[j];
        }

        uint256 inverse = invert(z);
        while (n != 0) {
            Point memory point = points[--n];
            uint256 squared = mulmod(inverse, inverse, P);
            point.x = mulmod(point.x, squared, P);
            point.y = mulmod(point.y, mulmod(squared, inverse, P), P);
            inverse = mulmod(inverse, factors[n], P);
        }
    }

    /// Sets `out` to (a.x, a.y, z) - H, whose Z is z times the value returned.
    function subtract_h(
        Point memory a,
        uint256 z,
        Point memory out
    ) private pure returns (uint256) {
        uint256 z2 = mulmod(z, z, P);
        uint256 dx = minus(mulmod(H_X, z2, P), a.x);
        uint256 dy = minus(mulmod(P - H_Y, mulmod(z2, z, P), P), a.y);
        uint256 dx2 = mulmod(dx, dx, P);
        uint256 dx3 = mulmod(dx2, dx, P);
        uint256 scaled_x = mulmod(a.x, dx2, P);
        uint256 x = minus(minus(mulmod(dy, dy, P), dx3), addmod(scaled_x, scaled_x, P));
        out.x = x;
        out.y = minus(mulmod(dy, minus(scaled_x, x), P), mulmod(a.y, dx3, P));
        return dx;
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
