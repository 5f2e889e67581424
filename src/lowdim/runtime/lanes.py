"""The vector type of `simd`: its arithmetic, and the pieces that its intrinsics are built from."""

import operator
from collections.abc import Callable, Iterable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

WIDTH = 16
INT32 = ir.IntType(32)


class LanesType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Lanes({dtype})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


FLOATS, FLAGS = LanesType(types.float32), LanesType(types.boolean)
INTEGERS = LanesType(types.int32)
PAIR = types.UniTuple(FLOATS, 2)


def shuffle(builder: Any, first: Any, second: Any, picks: Iterable[int]) -> Any:
    order = list(picks)
    return builder.shuffle_vector(first, second, ir.VectorType(INT32, len(order))(order))


def as_lanes(context: Any, builder: Any, value: Any, given: Any, wanted: LanesType) -> Any:
    if isinstance(given, LanesType):
        return value
    empty = context.get_value_type(wanted)(ir.Undefined)
    first = builder.insert_element(
        empty, context.cast(builder, value, given, wanted.dtype), INT32(0)
    )
    return shuffle(builder, first, empty, [0] * WIDTH)


def vector_at(context: Any, builder: Any, kind: Any, array: Any, at: Any, count: int) -> Any:
    """A pointer to `count` elements of `array`, as one vector."""
    fields = context.make_array(kind)(context, builder, array)
    if numba.config.BOUNDSCHECK:
        for position in (at, builder.add(at, at.type(count - 1))):
            cgutils.do_boundscheck(context, builder, position, fields.nitems)
    vector = ir.VectorType(context.get_data_type(kind.dtype), count)
    return builder.bitcast(builder.gep(fields.data, [at]), vector.as_pointer())


def read_runs(
    context: Any, builder: Any, kind: Any, array: Any, starts: list[Any], count: int
) -> Any:
    """Runs of `count` elements from each of `starts`, joined into one vector."""
    runs = [
        builder.load(vector_at(context, builder, kind, array, at, count), align=4) for at in starts
    ]
    while len(runs) > 1:
        both = range(2 * runs[0].type.count)
        runs = [shuffle(builder, a, b, both) for a, b in zip(runs[::2], runs[1::2], strict=True)]
    return runs[0]


def call(builder: Any, name: str, returns: Any, arguments: list[Any], **options: Any) -> Any:
    signature = ir.FunctionType(returns, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, arguments, **options)


def has_avx2(context: Any) -> bool:
    """LLVM does not find two of its instructions by itself, so they are asked for by name."""
    return "+avx2" in context.codegen().magic_tuple()[2].split(",")


def lanes_among(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, LanesType)), None)


def _define(operations: list[Any], emit: Callable[..., Any], result: Any = None) -> None:
    def infer(context: Any) -> Any:
        return lambda left, right: lanes_among(left, right) and (result or lanes_among(left, right))

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sides, kind = zip(args, signature.args, strict=True), lanes_among(*signature.args)
        return emit(builder, *(as_lanes(context, builder, *side, kind) for side in sides))

    for operation in operations:
        type_callable(operation)(infer)
        for kinds in [(LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)]:
            lower_builtin(operation, *kinds)(build)


_define([operator.add, operator.iadd], ir.IRBuilder.fadd)
_define([operator.sub, operator.isub], ir.IRBuilder.fsub)
_define([operator.mul, operator.imul], ir.IRBuilder.fmul)
_define([operator.truediv], ir.IRBuilder.fdiv)
_define([operator.lt], lambda builder, a, b: builder.fcmp_ordered("<", a, b), FLAGS)
_define([operator.gt], lambda builder, a, b: builder.fcmp_ordered(">", a, b), FLAGS)
_define([operator.ne], lambda builder, a, b: builder.fcmp_ordered("!=", a, b), FLAGS)


@type_callable(abs)
def _type_abs(context: Any) -> Any:
    return lambda values: FLOATS if values == FLOATS else None


@lower_builtin(abs, LanesType)
def _build_abs(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return call(builder, "llvm.fabs.v16f32", args[0].type, [args[0]])
