"""Eight floats in one register, for kernels whose rows are too short for Numba to vectorise.

Lanes add, subtract, multiply and divide, with each other or with a number. LLVM turns them into
whatever vector instructions the CPU has. They exist only inside kernels.
"""

import operator
from collections.abc import Callable
from itertools import product
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8
Lanes: TypeAlias = Any

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_ORDER = ir.VectorType(ir.IntType(32), LANES)
_FAST = ("fast",)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, index_kinds = signature.args[:2]
    array = context.make_array(kind)(context, builder, values[0])
    given = zip(cgutils.unpack_tuple(builder, values[1]), index_kinds, strict=True)
    index = [context.cast(builder, value, each, types.intp) for value, each in given]
    pointer = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(pointer, _VECTOR.as_pointer())


def _is_packed(array: Any) -> bool:
    return bool(array.dtype == types.float32 and array.layout == "C")


def _widened(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _LANES:
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _ORDER(None))


@intrinsic  # type: ignore[untyped-decorator]
def load(_: Any, array: Any, index: Any) -> Lanes:
    """The eight values from `index` on. The caller makes sure that the array holds them."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return (_LANES(array, index), build) if _is_packed(array) else None


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, array: Any, index: Any, lanes: Lanes) -> Any:
    """The reverse of `load`."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return (types.void(array, index, lanes), build) if _is_packed(array) else None


@intrinsic  # type: ignore[untyped-decorator]
def filled(_: Any, number: Any) -> Lanes:
    """The same number in every lane."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _widened(context, builder, values[0], number)

    return _LANES(number), build


@intrinsic  # type: ignore[untyped-decorator]
def total(_: Any, lanes: Lanes) -> Any:
    """The sum of the lanes."""

    def build(_: Any, builder: Any, __: Any, values: Any) -> Any:
        (sums,) = values
        for step in (4, 2, 1):
            turned = builder.shuffle_vector(sums, sums, _ORDER([n ^ step for n in range(LANES)]))
            sums = builder.fadd(sums, turned)
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(lanes), build


@intrinsic  # type: ignore[untyped-decorator]
def absolute(_: Any, lanes: Lanes) -> Lanes:
    def build(_: Any, builder: Any, __: Any, values: Any) -> Any:
        (given,) = values
        return builder.select(
            builder.fcmp_ordered("<", given, _VECTOR(None), _FAST), builder.fneg(given), given
        )

    return _LANES(lanes), build


def _define(operation: Callable[..., Any], instruction: str) -> None:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = zip(values, signature.args, strict=True)
        operands = (_widened(context, builder, value, kind) for value, kind in given)
        return getattr(builder, instruction)(*operands, flags=_FAST)

    def typer(left: Any, right: Any) -> Any:
        return _LANES if _LANES in (left, right) else None

    type_callable(operation)(lambda _: typer)
    for kinds in product((_LanesType, types.Number), repeat=2):
        if _LanesType in kinds:
            lower_builtin(operation, *kinds)(build)


for _name, _instruction in ("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv"):
    _define(getattr(operator, _name), _instruction)
    _define(getattr(operator, f"i{_name}"), _instruction)
