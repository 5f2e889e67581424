"""SIMD on bytes and bits: for scanning text, and for the products of 8-bit codes."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from lowdim.runtime.lanes import FLOATS, INT32, WIDTH, as_lanes, call, has_avx2, shuffle, vector_at

MATCHED_BYTES = 32


@intrinsic
def bytes_between(typing: Any, array: Any, at: Any, low: Any, high: Any) -> Any:
    """A bit for each of the next MATCHED_BYTES bytes, set where it is from `low` to `high`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = vector_at(context, builder, array, args[0], args[1], MATCHED_BYTES)
        found = builder.load(address, align=1)
        first, width = (
            shuffle(builder, builder.insert_element(found, x, INT32(0)), found, [0] * MATCHED_BYTES)
            for x in (args[2], builder.sub(args[3], args[2]))
        )
        inside = builder.icmp_unsigned("<=", builder.sub(found, first), width)
        return builder.zext(builder.bitcast(inside, ir.IntType(MATCHED_BYTES)), ir.IntType(64))

    return types.int64(array, types.intp, types.uint8, types.uint8), build


@intrinsic
def eight_bytes(typing: Any, array: Any, at: Any) -> Any:
    """The next eight bytes as one integer, the first in its lowest place."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = vector_at(context, builder, array, args[0], args[1], 8)
        return builder.bitcast(builder.load(address, align=1), ir.IntType(64))

    return types.uint64(array, types.intp), build


@intrinsic
def unequal_bits(typing: Any, values: Any, other: Any) -> Any:
    """In how many of its 32 bits each lane differs from the scalar."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sides = args[0], as_lanes(context, builder, args[1], other, FLOATS)
        bits = builder.xor(*(builder.bitcast(side, ir.VectorType(INT32, WIDTH)) for side in sides))
        return builder.sitofp(call(builder, "llvm.ctpop.v16i32", bits.type, [bits]), args[0].type)

    return FLOATS(FLOATS, types.float32), build


@intrinsic
def store_bytes(typing: Any, array: Any, at: Any, values: Any) -> Any:
    """Store floats that are whole numbers from -128 to 127 in an array of int8."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        whole = builder.fptosi(args[2], ir.VectorType(INT32, WIDTH))
        octets = builder.trunc(whole, ir.VectorType(ir.IntType(8), WIDTH))
        builder.store(octets, vector_at(context, builder, array, args[0], args[1], WIDTH), align=1)

    return types.void(array, types.intp, FLOATS), build


@intrinsic
def add_byte_products(typing: Any, sums: Any, words: Any, word: Any) -> Any:
    """`sums` plus, in each lane, the products of its four uint8 in `words` with the int8 in `word`.

    All travel as the bits of floats. A lane has two int16 sums, which wrap around: one for the
    first two bytes, and one for the others. Two products together must fit in int16.
    """

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        octets, shorts = ir.VectorType(ir.IntType(8), 4 * WIDTH), _vector_of_shorts(2 * WIDTH)
        unsigned = builder.bitcast(args[1], octets)
        signed = builder.bitcast(as_lanes(context, builder, args[2], word, FLOATS), octets)
        if has_avx2(context):
            halves = [
                call(
                    builder, "llvm.x86.avx2.pmadd.ub.sw", _vector_of_shorts(WIDTH),
                    [shuffle(builder, x, x, range(at, at + 32)) for x in (unsigned, signed)],
                )
                for at in (0, 32)
            ]  # fmt: skip
            pairs = shuffle(builder, halves[0], halves[1], range(2 * WIDTH))
        else:
            wide = _vector_of_shorts(4 * WIDTH)
            each = builder.mul(builder.zext(unsigned, wide), builder.sext(signed, wide))
            pairs = builder.add(*(shuffle(builder, each, each, range(x, 64, 2)) for x in (0, 1)))
        return builder.bitcast(builder.add(builder.bitcast(args[0], shorts), pairs), args[0].type)

    return FLOATS(FLOATS, FLOATS, word), build


@intrinsic
def byte_sums(typing: Any, sums: Any, bias: Any) -> Any:
    """The two sums in each lane of `add_byte_products`, less the two in `bias`, as one float."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sides = args[0], as_lanes(context, builder, args[1], bias, FLOATS)
        pairs = builder.sub(*(builder.bitcast(x, _vector_of_shorts(2 * WIDTH)) for x in sides))
        both = builder.bitcast(pairs, ir.VectorType(INT32, WIDTH))
        half = both.type([16] * WIDTH)
        whole = builder.add(builder.ashr(builder.shl(both, half), half), builder.ashr(both, half))
        return builder.sitofp(whole, args[0].type)

    return FLOATS(FLOATS, types.float32), build


@intrinsic
def replace_bytes(typing: Any, values: Any, keys: Any, key: Any, value: Any) -> Any:
    """`values`, but with the int8 `value` wherever the same byte of `keys` is `key`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        octets = ir.VectorType(ir.IntType(8), 4 * WIDTH)
        old, found = (builder.bitcast(lanes, octets) for lanes in args[:2])
        sought, new = (
            shuffle(builder, builder.insert_element(old, x, INT32(0)), old, [0] * octets.count)
            for x in args[2:]
        )
        chosen = builder.select(builder.icmp_signed("==", found, sought), new, old)
        return builder.bitcast(chosen, args[0].type)

    return FLOATS(FLOATS, FLOATS, types.int8, types.int8), build


def _vector_of_shorts(count: int) -> Any:
    return ir.VectorType(ir.IntType(16), count)
