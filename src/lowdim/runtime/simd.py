"""Explicit SIMD for kernels: vectors of sixteen numbers.

The hot loops here are a few dozen elements long and read from scattered places, which the
compiler's own vectoriser handles badly. `Lanes` is LLVM's portable vector type: it becomes one
AVX-512 register, two AVX registers or four NEON ones. It supports `+ - * /`, `abs` and
`< > !=`, with a scalar on either side.

All but `aligned` exist only inside kernels. Positions count elements of a C-ordered array as if it
were flat, and are checked only under NUMBA_BOUNDSCHECK=1.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from lowdim.runtime.lanes import (
    FLAGS,
    FLOATS,
    INT32,
    INTEGERS,
    PAIR,
    LanesType,
    as_lanes,
    call,
    has_avx2,
    lanes_among,
    read_runs,
    shuffle,
    vector_at,
)
from lowdim.runtime.lanes import WIDTH as WIDTH
from lowdim.runtime.types import Array

type Lanes = Any

# For each byte, the numbers of its set bits, and then of the others.
_SET_BITS_FIRST = bytes(
    np.argsort(~np.arange(256)[:, None] >> np.arange(8) & 1, kind="stable").astype(np.uint8)
)


def aligned(shape: tuple[int, ...], dtype: Any) -> Array:
    """An empty array that starts on a cache line, so that no lanes straddle two."""
    room = np.empty(math.prod(shape) + WIDTH, dtype)
    skip = -room.ctypes.data % 64 // room.itemsize
    return room[skip : skip + math.prod(shape)].reshape(shape)


def _patch_rows(builder: Any, corner: Any, stride: Any) -> list[Any]:
    return [builder.add(corner, builder.mul(stride, stride.type(row))) for row in range(4)]


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """`value` in every lane: a float as it is, an integer as a float32."""
    result = LanesType(value) if isinstance(value, types.Float) else FLOATS

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return as_lanes(context, builder, args[0], value, result)

    return result(value), build


@intrinsic
def lane_numbers(typing: Any) -> Any:
    """0.0, 1.0, ... 15.0."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_value_type(FLOATS)([float(lane) for lane in range(WIDTH)])

    return FLOATS(), build


@intrinsic
def load(typing: Any, array: Any, at: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return read_runs(context, builder, array, args[0], [args[1]], WIDTH)

    return (LanesType(array.dtype)(array, types.intp), build) if array.layout == "C" else None


@intrinsic
def store(typing: Any, array: Any, at: Any, values: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], vector_at(context, builder, array, args[0], args[1], WIDTH), align=4)

    signature = types.void(array, types.intp, LanesType(array.dtype))
    return (signature, build) if array.layout == "C" else None


@intrinsic
def store_chosen(typing: Any, array: Any, at: Any, values: Any, bits: Any) -> Any:
    """Store the lanes whose bits are set side by side. Up to sixteen elements are overwritten."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        target, at, lanes, chosen = args
        eight = ir.VectorType(INT32, 8)
        table = context.insert_const_bytes(builder.module, _SET_BITS_FIRST)
        table = builder.bitcast(table, ir.VectorType(ir.IntType(8), 8).as_pointer())
        for first in 0, 8:
            byte = builder.and_(builder.lshr(chosen, at.type(first)), at.type(255))
            order = builder.zext(builder.load(builder.gep(table, [byte]), align=1), eight)
            half = builder.bitcast(shuffle(builder, lanes, lanes, range(first, first + 8)), eight)
            if has_avx2(context):
                packed = call(builder, "llvm.x86.avx2.permd", eight, [half, order])
            else:
                packed = half
                for lane in map(INT32, range(8)):
                    picked = builder.extract_element(half, builder.extract_element(order, lane))
                    packed = builder.insert_element(packed, picked, lane)
            packed = builder.bitcast(packed, ir.VectorType(lanes.type.element, 8))
            builder.store(packed, vector_at(context, builder, array, target, at, 8), align=4)
            at = builder.add(at, builder.ctpop(byte))

    signature = types.void(array, types.intp, LanesType(array.dtype), types.intp)
    return (signature, build) if array.layout == "C" else None


@intrinsic
def load_four(typing: Any, array: Any, at: Any) -> Any:
    """Four elements, repeated to fill the lanes."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        four = read_runs(context, builder, array, args[0], [args[1]], 4)
        return shuffle(builder, four, four, [0, 1, 2, 3] * 4)

    return (LanesType(array.dtype)(array, types.intp), build) if array.layout == "C" else None


@intrinsic
def store_four(typing: Any, array: Any, at: Any, values: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        four = shuffle(builder, args[2], args[2], range(4))
        builder.store(four, vector_at(context, builder, array, args[0], args[1], 4), align=4)

    signature = types.void(array, types.intp, LanesType(array.dtype))
    return (signature, build) if array.layout == "C" else None


@intrinsic
def load_patch(typing: Any, grid: Any, corner: Any, stride: Any) -> Any:
    """A square of 4 x 4 cells, row by row."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return read_runs(context, builder, grid, args[0], _patch_rows(builder, *args[1:]), 4)

    return LanesType(grid.dtype)(grid, types.intp, types.intp), build


@intrinsic
def store_patch(typing: Any, grid: Any, corner: Any, stride: Any, values: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for row, at in enumerate(_patch_rows(builder, args[1], args[2])):
            run = shuffle(builder, args[3], args[3], range(4 * row, 4 * row + 4))
            builder.store(run, vector_at(context, builder, grid, args[0], at, 4), align=4)

    return types.void(grid, types.intp, types.intp, FLOATS), build


@intrinsic
def gather_pairs(typing: Any, pairs: Any, first: Any, indices: Any, at: Any) -> Any:
    """The x and the y of `pairs[first + indices[at : at + 16]]`, with one load for each pair."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, first, numbers, at = args
        starts = []
        for lane in range(WIDTH):
            index = read_runs(
                context, builder, indices, numbers, [builder.add(at, at.type(lane))], 1
            )
            index = builder.zext(builder.extract_element(index, INT32(0)), at.type)
            starts.append(builder.shl(builder.add(first, index), at.type(1)))
        # Loading in this order lets each shuffle stay within 128 bits, where shuffles are cheap.
        order = sorted(range(WIDTH), key=lambda lane: lane & 2)
        low = read_runs(context, builder, pairs, array, [starts[lane] for lane in order[:8]], 2)
        high = read_runs(context, builder, pairs, array, [starts[lane] for lane in order[8:]], 2)
        xs = [2 * order.index(lane) for lane in range(WIDTH)]
        axes = [shuffle(builder, low, high, [x + axis for x in xs]) for axis in (0, 1)]
        return context.make_tuple(builder, PAIR, axes)

    return PAIR(pairs, types.intp, indices, types.intp), build


@intrinsic
def interleave(typing: Any, first: Any, second: Any) -> Any:
    """The lanes of both in turn, as a lower and an upper half."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        order = [lane + side for lane in range(WIDTH) for side in (0, WIDTH)]
        halves = [shuffle(builder, args[0], args[1], order[at : at + WIDTH]) for at in (0, WIDTH)]
        return context.make_tuple(builder, signature.return_type, halves)

    return types.UniTuple(first, 2)(first, second), build


@intrinsic
def shift_in(typing: Any, before: Any, values: Any) -> Any:
    """`values` moved up one lane, with the last of `before` (or that scalar) in the first."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = as_lanes(context, builder, args[0], before, values)
        return shuffle(builder, first, args[1], range(WIDTH - 1, 2 * WIDTH - 1))

    return values(before, values), build


@intrinsic
def where(typing: Any, flags: Any, chosen: Any, otherwise: Any) -> Any:
    kinds = (chosen, otherwise)
    result = lanes_among(*kinds) or FLOATS

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sides = zip(args[1:], kinds, strict=True)
        return builder.select(args[0], *(as_lanes(context, builder, *s, result) for s in sides))

    return result(flags, chosen, otherwise), build


@intrinsic
def total(typing: Any, values: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name, zero = "llvm.vector.reduce.fadd.v16f32", ir.FloatType()(-0.0)
        return call(builder, name, zero.type, [zero, args[0]], fastmath=("reassoc",))

    return types.float32(FLOATS), build


@intrinsic
def largest(typing: Any, values: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name = "llvm.vector.reduce.fmax.v16f32"
        return call(builder, name, ir.FloatType(), [args[0]], fastmath=("nnan",))

    return types.float32(FLOATS), build


@intrinsic
def as_bits(typing: Any, flags: Any) -> Any:
    """An integer whose bit i is lane i of a comparison."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(WIDTH)), ir.IntType(64))

    return types.int64(FLAGS), build


@intrinsic
def tally(typing: Any, counts: Any, flags: Any) -> Any:
    """Integer `counts`, plus one in each lane where a comparison holds."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.add(args[0], builder.zext(args[1], args[0].type))

    return INTEGERS(INTEGERS, FLAGS), build


@intrinsic
def count_bits(typing: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.int64), build


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.true_bit)

    return types.int64(types.int64), build


@intrinsic
def equals(typing: Any, values: Any, integer: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        other = as_lanes(context, builder, args[1], types.int32, INTEGERS)
        return builder.icmp_signed("==", args[0], other)

    return FLAGS(INTEGERS, types.int32), build


@intrinsic
def prefetch(typing: Any, array: Any, at: Any) -> Any:
    """Start to load the cache line that holds this element."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        element = vector_at(context, builder, array, args[0], args[1], 1)
        address = builder.bitcast(element, cgutils.voidptr_t)
        call(builder, "llvm.prefetch.p0", ir.VoidType(), [address, *map(INT32, (0, 3, 1))])

    return types.void(array, types.intp), build


@intrinsic
def floor(typing: Any, values: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return call(builder, "llvm.floor.v16f32", args[0].type, [args[0]])

    return FLOATS(FLOATS), build


@intrinsic
def bits_as_number(typing: Any, values: Any) -> Any:
    """Each float's bits, read as an integer and rounded to a float."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sitofp(builder.bitcast(args[0], ir.VectorType(INT32, WIDTH)), args[0].type)

    return FLOATS(FLOATS), build


@intrinsic
def number_as_bits(typing: Any, values: Any) -> Any:
    """The inverse of `bits_as_number`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(builder.fptosi(args[0], ir.VectorType(INT32, WIDTH)), args[0].type)

    return FLOATS(FLOATS), build


@intrinsic
def mantissa(typing: Any, values: Any) -> Any:
    """For positive values, the m from 1 to 2 such that each is m times a power of two."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        integers = ir.VectorType(INT32, WIDTH)
        digits = builder.and_(builder.bitcast(args[0], integers), integers([2**23 - 1] * WIDTH))
        return builder.bitcast(builder.or_(digits, integers([127 << 23] * WIDTH)), args[0].type)

    return FLOATS(FLOATS), build
