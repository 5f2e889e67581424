"""Explicit SIMD for kernels: vectors of sixteen numbers.

The hot loops here are a few dozen elements long and read from scattered places, which the
compiler's own vectoriser handles badly. `Lanes` is LLVM's portable vector type: it becomes one
AVX-512 register, two AVX registers or four NEON ones. It supports `+ - * /`, `abs` and
`< > !=`, with a scalar on either side.

All but `aligned` exist only inside kernels. Positions count elements of a C-ordered array as if it
were flat, and are checked only under NUMBA_BOUNDSCHECK=1.
"""

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from lowdim.runtime.types import Array

WIDTH = 16
MATCHED_BYTES = 32
type Lanes = Any

_INT32 = ir.IntType(32)


def aligned(shape: tuple[int, ...], dtype: Any) -> Array:
    """An empty array that starts on a cache line, so that no lanes straddle two."""
    room = np.empty(math.prod(shape) + WIDTH, dtype)
    skip = -room.ctypes.data % 64 // room.itemsize
    return room[skip : skip + math.prod(shape)].reshape(shape)


class LanesType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Lanes({dtype})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


_FLOATS, _FLAGS = LanesType(types.float32), LanesType(types.boolean)
_INTEGERS = LanesType(types.int32)
_PAIR = types.UniTuple(_FLOATS, 2)


def _shuffle(builder: Any, first: Any, second: Any, picks: Iterable[int]) -> Any:
    order = list(picks)
    return builder.shuffle_vector(first, second, ir.VectorType(_INT32, len(order))(order))


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, wanted: LanesType) -> Any:
    if isinstance(given, LanesType):
        return value
    empty = context.get_value_type(wanted)(ir.Undefined)
    first = builder.insert_element(
        empty, context.cast(builder, value, given, wanted.dtype), _INT32(0)
    )
    return _shuffle(builder, first, empty, [0] * WIDTH)


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any, count: int) -> Any:
    """A pointer to `count` elements of `array`, as one vector."""
    fields = context.make_array(kind)(context, builder, array)
    if numba.config.BOUNDSCHECK:
        for position in (at, builder.add(at, at.type(count - 1))):
            cgutils.do_boundscheck(context, builder, position, fields.nitems)
    vector = ir.VectorType(context.get_data_type(kind.dtype), count)
    return builder.bitcast(builder.gep(fields.data, [at]), vector.as_pointer())


def _read(context: Any, builder: Any, kind: Any, array: Any, starts: list[Any], count: int) -> Any:
    """Runs of `count` elements from each of `starts`, joined into one vector."""
    runs = [
        builder.load(_address(context, builder, kind, array, at, count), align=4) for at in starts
    ]
    while len(runs) > 1:
        both = range(2 * runs[0].type.count)
        runs = [_shuffle(builder, a, b, both) for a, b in zip(runs[::2], runs[1::2], strict=True)]
    return runs[0]


def _patch_rows(builder: Any, corner: Any, stride: Any) -> list[Any]:
    return [builder.add(corner, builder.mul(stride, stride.type(row))) for row in range(4)]


def _call(builder: Any, name: str, returns: Any, arguments: list[Any], **options: Any) -> Any:
    signature = ir.FunctionType(returns, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, arguments, **options)


def _has_avx2(context: Any) -> bool:
    """LLVM does not find two of its instructions by itself, so they are asked for by name."""
    return "+avx2" in context.codegen().magic_tuple()[2].split(",")


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """`value` in every lane: a float as it is, an integer as a float32."""
    result = LanesType(value) if isinstance(value, types.Float) else _FLOATS

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _as_lanes(context, builder, args[0], value, result)

    return result(value), build


@intrinsic
def lane_numbers(typing: Any) -> Any:
    """0.0, 1.0, ... 15.0."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_value_type(_FLOATS)([float(lane) for lane in range(WIDTH)])

    return _FLOATS(), build


@intrinsic
def load(typing: Any, array: Any, at: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _read(context, builder, array, args[0], [args[1]], WIDTH)

    return (LanesType(array.dtype)(array, types.intp), build) if array.layout == "C" else None


@intrinsic
def store(typing: Any, array: Any, at: Any, values: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, args[0], args[1], WIDTH), align=4)

    signature = types.void(array, types.intp, LanesType(array.dtype))
    return (signature, build) if array.layout == "C" else None


@intrinsic
def store_chosen(typing: Any, array: Any, at: Any, values: Any, bits: Any) -> Any:
    """Store the lanes whose bits are set side by side. Up to sixteen elements are overwritten."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        target, at, lanes, chosen = args
        eight = ir.VectorType(_INT32, 8)
        orders = [sorted(range(8), key=lambda lane: ~byte >> lane & 1) for byte in range(256)]
        entries = ir.ArrayType(eight, 256)([eight(order) for order in orders])
        table = context.insert_unique_const(builder.module, "set_bits_first", entries)
        for first in 0, 8:
            byte = builder.and_(builder.lshr(chosen, at.type(first)), at.type(255))
            order = builder.load(builder.gep(table, [at.type(0), byte]))
            half = builder.bitcast(_shuffle(builder, lanes, lanes, range(first, first + 8)), eight)
            if _has_avx2(context):
                packed = _call(builder, "llvm.x86.avx2.permd", eight, [half, order])
            else:
                packed = half
                for lane in map(_INT32, range(8)):
                    picked = builder.extract_element(half, builder.extract_element(order, lane))
                    packed = builder.insert_element(packed, picked, lane)
            packed = builder.bitcast(packed, ir.VectorType(lanes.type.element, 8))
            builder.store(packed, _address(context, builder, array, target, at, 8), align=4)
            at = builder.add(at, builder.ctpop(byte))

    signature = types.void(array, types.intp, LanesType(array.dtype), types.intp)
    return (signature, build) if array.layout == "C" else None


@intrinsic
def load_four(typing: Any, array: Any, at: Any) -> Any:
    """Four elements, repeated to fill the lanes."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        four = _read(context, builder, array, args[0], [args[1]], 4)
        return _shuffle(builder, four, four, [0, 1, 2, 3] * 4)

    return (LanesType(array.dtype)(array, types.intp), build) if array.layout == "C" else None


@intrinsic
def store_four(typing: Any, array: Any, at: Any, values: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        four = _shuffle(builder, args[2], args[2], range(4))
        builder.store(four, _address(context, builder, array, args[0], args[1], 4), align=4)

    signature = types.void(array, types.intp, LanesType(array.dtype))
    return (signature, build) if array.layout == "C" else None


@intrinsic
def load_patch(typing: Any, grid: Any, corner: Any, stride: Any) -> Any:
    """A square of 4 x 4 cells, row by row."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _read(context, builder, grid, args[0], _patch_rows(builder, *args[1:]), 4)

    return LanesType(grid.dtype)(grid, types.intp, types.intp), build


@intrinsic
def store_patch(typing: Any, grid: Any, corner: Any, stride: Any, values: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for row, at in enumerate(_patch_rows(builder, args[1], args[2])):
            run = _shuffle(builder, args[3], args[3], range(4 * row, 4 * row + 4))
            builder.store(run, _address(context, builder, grid, args[0], at, 4), align=4)

    return types.void(grid, types.intp, types.intp, _FLOATS), build


@intrinsic
def gather_pairs(typing: Any, pairs: Any, first: Any, indices: Any, at: Any) -> Any:
    """The x and the y of `pairs[first + indices[at : at + 16]]`, with one load for each pair."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, first, numbers, at = args
        starts = []
        for lane in range(WIDTH):
            index = _read(context, builder, indices, numbers, [builder.add(at, at.type(lane))], 1)
            index = builder.zext(builder.extract_element(index, _INT32(0)), at.type)
            starts.append(builder.shl(builder.add(first, index), at.type(1)))
        # Loading in this order lets each shuffle stay within 128 bits, where shuffles are cheap.
        order = sorted(range(WIDTH), key=lambda lane: lane & 2)
        low = _read(context, builder, pairs, array, [starts[lane] for lane in order[:8]], 2)
        high = _read(context, builder, pairs, array, [starts[lane] for lane in order[8:]], 2)
        xs = [2 * order.index(lane) for lane in range(WIDTH)]
        axes = [_shuffle(builder, low, high, [x + axis for x in xs]) for axis in (0, 1)]
        return context.make_tuple(builder, _PAIR, axes)

    return _PAIR(pairs, types.intp, indices, types.intp), build


@intrinsic
def interleave(typing: Any, first: Any, second: Any) -> Any:
    """The lanes of both in turn, as a lower and an upper half."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        order = [lane + side for lane in range(WIDTH) for side in (0, WIDTH)]
        halves = [_shuffle(builder, args[0], args[1], order[at : at + WIDTH]) for at in (0, WIDTH)]
        return context.make_tuple(builder, signature.return_type, halves)

    return types.UniTuple(first, 2)(first, second), build


@intrinsic
def shift_in(typing: Any, before: Any, values: Any) -> Any:
    """`values` moved up one lane, with the last of `before` (or that scalar) in the first."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = _as_lanes(context, builder, args[0], before, values)
        return _shuffle(builder, first, args[1], range(WIDTH - 1, 2 * WIDTH - 1))

    return values(before, values), build


@intrinsic
def where(typing: Any, flags: Any, chosen: Any, otherwise: Any) -> Any:
    kinds = (chosen, otherwise)
    result = _lanes_among(*kinds) or _FLOATS

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sides = zip(args[1:], kinds, strict=True)
        return builder.select(args[0], *(_as_lanes(context, builder, *s, result) for s in sides))

    return result(flags, chosen, otherwise), build


@intrinsic
def total(typing: Any, values: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name, zero = "llvm.vector.reduce.fadd.v16f32", ir.FloatType()(-0.0)
        return _call(builder, name, zero.type, [zero, args[0]], fastmath=("reassoc",))

    return types.float32(_FLOATS), build


@intrinsic
def as_bits(typing: Any, flags: Any) -> Any:
    """An integer whose bit i is lane i of a comparison."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(WIDTH)), ir.IntType(64))

    return types.int64(_FLAGS), build


@intrinsic
def tally(typing: Any, counts: Any, flags: Any) -> Any:
    """Integer `counts`, plus one in each lane where a comparison holds."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.add(args[0], builder.zext(args[1], args[0].type))

    return _INTEGERS(_INTEGERS, _FLAGS), build


@intrinsic
def count_bits(typing: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.int64), build


@intrinsic
def bytes_between(typing: Any, array: Any, at: Any, low: Any, high: Any) -> Any:
    """A bit for each of the next MATCHED_BYTES bytes, set where it is from `low` to `high`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, array, args[0], args[1], MATCHED_BYTES)
        found = builder.load(address, align=1)
        first, width = (
            _shuffle(
                builder, builder.insert_element(found, x, _INT32(0)), found, [0] * MATCHED_BYTES
            )
            for x in (args[2], builder.sub(args[3], args[2]))
        )
        inside = builder.icmp_unsigned("<=", builder.sub(found, first), width)
        return builder.zext(builder.bitcast(inside, ir.IntType(MATCHED_BYTES)), ir.IntType(64))

    return types.int64(array, types.intp, types.uint8, types.uint8), build


@intrinsic
def eight_bytes(typing: Any, array: Any, at: Any) -> Any:
    """The next eight bytes as one integer, the first in its lowest place."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, array, args[0], args[1], 8)
        return builder.bitcast(builder.load(address, align=1), ir.IntType(64))

    return types.uint64(array, types.intp), build


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.true_bit)

    return types.int64(types.int64), build


@intrinsic
def unequal_bits(typing: Any, values: Any, other: Any) -> Any:
    """In how many of its 32 bits each lane differs from the scalar."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sides = args[0], _as_lanes(context, builder, args[1], other, _FLOATS)
        bits = builder.xor(*(builder.bitcast(side, ir.VectorType(_INT32, WIDTH)) for side in sides))
        return builder.sitofp(_call(builder, "llvm.ctpop.v16i32", bits.type, [bits]), args[0].type)

    return _FLOATS(_FLOATS, types.float32), build


@intrinsic
def add_byte_products(typing: Any, sums: Any, words: Any, word: Any) -> Any:
    """`sums` plus, in each lane, the products of its four uint8 in `words` with the int8 in `word`.

    All travel as the bits of floats. A lane has two int16 sums, which wrap around: one for the
    first two bytes, and one for the others. Two products together must fit in int16.
    """

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        octets, shorts = ir.VectorType(ir.IntType(8), 4 * WIDTH), _vector_of_shorts(2 * WIDTH)
        unsigned = builder.bitcast(args[1], octets)
        signed = builder.bitcast(_as_lanes(context, builder, args[2], word, _FLOATS), octets)
        if _has_avx2(context):
            halves = [
                _call(
                    builder, "llvm.x86.avx2.pmadd.ub.sw", _vector_of_shorts(WIDTH),
                    [_shuffle(builder, x, x, range(at, at + 32)) for x in (unsigned, signed)],
                )
                for at in (0, 32)
            ]  # fmt: skip
            pairs = _shuffle(builder, halves[0], halves[1], range(2 * WIDTH))
        else:
            wide = _vector_of_shorts(4 * WIDTH)
            each = builder.mul(builder.zext(unsigned, wide), builder.sext(signed, wide))
            pairs = builder.add(*(_shuffle(builder, each, each, range(x, 64, 2)) for x in (0, 1)))
        return builder.bitcast(builder.add(builder.bitcast(args[0], shorts), pairs), args[0].type)

    return _FLOATS(_FLOATS, _FLOATS, word), build


@intrinsic
def byte_sums(typing: Any, sums: Any, bias: Any) -> Any:
    """The two sums in each lane of `add_byte_products`, less the two in `bias`, as one float."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sides = args[0], _as_lanes(context, builder, args[1], bias, _FLOATS)
        pairs = builder.sub(*(builder.bitcast(x, _vector_of_shorts(2 * WIDTH)) for x in sides))
        both = builder.bitcast(pairs, ir.VectorType(_INT32, WIDTH))
        half = both.type([16] * WIDTH)
        whole = builder.add(builder.ashr(builder.shl(both, half), half), builder.ashr(both, half))
        return builder.sitofp(whole, args[0].type)

    return _FLOATS(_FLOATS, types.float32), build


def _vector_of_shorts(count: int) -> Any:
    return ir.VectorType(ir.IntType(16), count)


@intrinsic
def equals(typing: Any, values: Any, integer: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        other = _as_lanes(context, builder, args[1], types.int32, _INTEGERS)
        return builder.icmp_signed("==", args[0], other)

    return _FLAGS(_INTEGERS, types.int32), build


@intrinsic
def prefetch(typing: Any, array: Any, at: Any) -> Any:
    """Start to load the cache line that holds this element."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        element = _address(context, builder, array, args[0], args[1], 1)
        address = builder.bitcast(element, cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), [address, *map(_INT32, (0, 3, 1))])

    return types.void(array, types.intp), build


@intrinsic
def floor(typing: Any, values: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, "llvm.floor.v16f32", args[0].type, [args[0]])

    return _FLOATS(_FLOATS), build


@intrinsic
def bits_as_number(typing: Any, values: Any) -> Any:
    """Each float's bits, read as an integer and rounded to a float."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sitofp(builder.bitcast(args[0], ir.VectorType(_INT32, WIDTH)), args[0].type)

    return _FLOATS(_FLOATS), build


@intrinsic
def number_as_bits(typing: Any, values: Any) -> Any:
    """The inverse of `bits_as_number`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(builder.fptosi(args[0], ir.VectorType(_INT32, WIDTH)), args[0].type)

    return _FLOATS(_FLOATS), build


@intrinsic
def mantissa(typing: Any, values: Any) -> Any:
    """For positive values, the m from 1 to 2 such that each is m times a power of two."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        integers = ir.VectorType(_INT32, WIDTH)
        digits = builder.and_(builder.bitcast(args[0], integers), integers([2**23 - 1] * WIDTH))
        return builder.bitcast(builder.or_(digits, integers([127 << 23] * WIDTH)), args[0].type)

    return _FLOATS(_FLOATS), build


def _lanes_among(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, LanesType)), None)


def _define(operations: list[Any], emit: Callable[..., Any], result: Any = None) -> None:
    def infer(context: Any) -> Any:
        return lambda left, right: (
            _lanes_among(left, right) and (result or _lanes_among(left, right))
        )

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sides, kind = zip(args, signature.args, strict=True), _lanes_among(*signature.args)
        return emit(builder, *(_as_lanes(context, builder, *side, kind) for side in sides))

    for operation in operations:
        type_callable(operation)(infer)
        for kinds in [(LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)]:
            lower_builtin(operation, *kinds)(build)


_define([operator.add, operator.iadd], ir.IRBuilder.fadd)
_define([operator.sub, operator.isub], ir.IRBuilder.fsub)
_define([operator.mul, operator.imul], ir.IRBuilder.fmul)
_define([operator.truediv], ir.IRBuilder.fdiv)
_define([operator.lt], lambda builder, a, b: builder.fcmp_ordered("<", a, b), _FLAGS)
_define([operator.gt], lambda builder, a, b: builder.fcmp_ordered(">", a, b), _FLAGS)
_define([operator.ne], lambda builder, a, b: builder.fcmp_ordered("!=", a, b), _FLAGS)


@type_callable(abs)
def _type_abs(context: Any) -> Any:
    return lambda values: _FLOATS if values == _FLOATS else None


@lower_builtin(abs, LanesType)
def _build_abs(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _call(builder, "llvm.fabs.v16f32", args[0].type, [args[0]])
