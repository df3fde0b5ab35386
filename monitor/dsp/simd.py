"""Explicit SIMD for Numba: a vector of LANES floats, and the few operations that the kernels need.

One frame's FFT vectorises badly, but the same butterfly on LANES frames is plain vertical arithmetic.
So the kernels keep one frame in each lane. They work on *rows*: flat float32 arrays in which
row `i` of lane `j` is element `i * LANES + j`.
The vector is LLVM's portable one, which becomes AVX-512, AVX2, SSE or NEON.

A lane's result never depends on its neighbours, which is why block size cannot change a result.
Under NUMBA_BOUNDSCHECK=1 every vector access is checked, like ordinary indexing.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import config, extending, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.core.typing import signature, templates

from monitor.core.arrays import Floats
from monitor.dsp.jit import helper, kernel

Vec: TypeAlias = Any

# Sixteen lanes would spill out of narrower registers. Numba keys its cache by these same features.
_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 16 if "+avx512f" in _FEATURES.split(",") else 8

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(ir.IntType(32), LANES)


class _VecType(types.Type):  # type: ignore[misc]
    pass


_VEC = _VecType(f"Vec{LANES}")
extending.register_model(_VecType)(lambda manager, kind: extending.models.PrimitiveModel(manager, kind, _FLOATS))

intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic


def _pointer(context: Any, builder: Any, kind: Any, value: Any, index: Any) -> Any:
    """The address of LANES elements of a contiguous array, from a flat index on."""
    array = context.make_array(kind)(context, builder, value)
    if config.BOUNDSCHECK:
        cgutils.do_boundscheck(context, builder, index, array.nitems)
        cgutils.do_boundscheck(context, builder, builder.add(index, index.type(LANES - 1)), array.nitems)
        with builder.if_then(builder.icmp_signed("<", index, index.type(0))):
            context.call_conv.return_user_exc(builder, IndexError, ("negative vector index",))
    vector = ir.VectorType(context.get_data_type(kind.dtype), LANES)
    return builder.bitcast(builder.gep(array.data, [index]), vector.as_pointer())


def _row(context: Any, builder: Any, kind: Any, rows: Any, row: Any) -> Any:
    return _pointer(context, builder, kind, rows, builder.mul(row, row.type(LANES)))


@intrinsic
def load(_: Any, rows: Any, row: Any) -> Any:
    """rows[row]"""

    def emit(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
        return builder.load(_row(context, builder, call.args[0], *arguments), align=4)

    return _VEC(rows, types.intp), emit


@intrinsic
def load_at(_: Any, values: Any, index: Any) -> Any:
    """values[index : index + LANES]"""

    def emit(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, call.args[0], *arguments), align=4)

    return _VEC(values, types.intp), emit


@intrinsic
def store(_: Any, rows: Any, row: Any, value: Any) -> Any:
    """rows[row] = value"""

    def emit(context: Any, builder: Any, call: Any, arguments: Any) -> None:
        builder.store(arguments[2], _row(context, builder, call.args[0], *arguments[:2]), align=4)

    return types.void(rows, types.intp, _VEC), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """One number in every lane."""

    def emit(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
        first = builder.insert_element(_FLOATS(ir.Undefined), arguments[0], _INTS.element(0))
        return builder.shuffle_vector(first, first, _INTS([0] * LANES))

    return _VEC(types.float32), emit


@intrinsic
def if_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then if a < b else otherwise`, lane by lane."""

    def emit(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *arguments[:2]), *arguments[2:])

    return _VEC(_VEC, _VEC, _VEC, _VEC), emit


@intrinsic
def sqrt(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{LANES}f32"), arguments)

    return _VEC(_VEC), emit


@intrinsic
def _split(_: Any, value: Any) -> Any:
    """A positive number's mantissa, in [sqrt(1/2), sqrt(2)), and its power of two."""
    root_half, mantissa_bits = int(np.float32(0.5**0.5).view(np.int32)), 23

    def emit(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
        bits, shift = builder.bitcast(arguments[0], _INTS), _INTS([mantissa_bits] * LANES)
        power = builder.ashr(builder.sub(bits, _INTS([root_half] * LANES)), shift)
        mantissa = builder.bitcast(builder.sub(bits, builder.shl(power, shift)), _FLOATS)
        return context.make_tuple(builder, call.return_type, [mantissa, builder.sitofp(power, _FLOATS)])

    return types.UniTuple(_VEC, 2)(_VEC), emit


@intrinsic
def _power_of_two(_: Any, value: Any) -> Any:
    """For a value from −126 to 0: the nearest whole number n, and 2ⁿ."""

    def emit(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
        whole = builder.fptosi(builder.fsub(arguments[0], _FLOATS([0.5] * LANES)), _INTS)
        bits = builder.shl(builder.add(whole, _INTS([127] * LANES)), _INTS([23] * LANES))
        return context.make_tuple(
            builder, call.return_type, [builder.sitofp(whole, _FLOATS), builder.bitcast(bits, _FLOATS)]
        )

    return types.UniTuple(_VEC, 2)(_VEC), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring array[index] into the second-level cache. It reads nothing, so any index is safe."""

    def emit(context: Any, builder: Any, call: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address, word = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t), _INTS.element
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, word(0), word(2), word(1)])

    return types.void(array, types.intp), emit


@intrinsic
def transpose(_: Any, source: Any, start: Any, stride: Any, last: Any, rows: Any, row: Any) -> Any:
    """rows[row + i, lane] = source[start + min(lane, last) * stride + i], for i below LANES.

    The source holds floats or signed integers. Lanes past `last` repeat it, so nothing is over-read.
    """

    def emit(context: Any, builder: Any, call: Any, arguments: Any) -> None:
        values, start, stride, last, rows, row = arguments
        tile = []
        for lane in map(last.type, range(LANES)):
            offset = builder.mul(builder.select(builder.icmp_signed("<", lane, last), lane, last), stride)
            address = _pointer(context, builder, source, values, builder.add(start, offset))
            vector = builder.load(address, align=1)
            if isinstance(source.dtype, types.Integer):
                vector = builder.sitofp(vector, _FLOATS)
            elif source.dtype == types.float64:
                vector = builder.fptrunc(vector, _FLOATS)
            tile.append(vector)
        # A perfect shuffle of the tile's two halves, log2(LANES) times over, transposes it.
        half = LANES // 2
        masks = [_INTS([first + i // 2 + LANES * (i % 2) for i in range(LANES)]) for first in (0, half)]
        for _ in range(LANES.bit_length() - 1):
            tile = [builder.shuffle_vector(tile[i], tile[i + half], mask) for i in range(half) for mask in masks]
        for i, vector in enumerate(tile):
            target = _row(context, builder, call.args[4], rows, builder.add(row, row.type(i)))
            builder.store(vector, target, align=4)

    return types.void(source, types.intp, types.intp, types.intp, rows, types.intp), emit


def _define_operator(symbol: Any, instruction: str) -> None:
    typing = {"key": symbol, "cases": [signature(_VEC, _VEC, _VEC)]}
    templates.infer_global(symbol)(type("VecOperator", (templates.ConcreteTemplate,), typing))
    extending.lower_builtin(symbol, _VecType, _VecType)(
        lambda context, builder, call, arguments: getattr(builder, instruction)(*arguments, flags=["contract"])
    )


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


@helper
def log(x: Vec) -> Vec:
    """The natural logarithm of normal, positive floats, to 1e-7. NaN and infinity give NaN."""
    mantissa, power = _split(x)
    s = (mantissa - splat(1.0)) / (mantissa + splat(1.0))  # log(m) = 2 artanh(s)
    square = s * s
    series = splat(2.0) + square * (splat(2 / 3) + square * (splat(2 / 5) + square * splat(2 / 7)))
    return s * series + power * splat(0.6931471805599453) + (x - x)


@helper
def exp(x: Vec) -> Vec:
    """eˣ for x up to 0, to 2e-7 of its value. It stops at e⁻⁶⁰, short of the slow subnormal numbers."""
    x = if_less(splat(-60.0), x, x, splat(-60.0))
    whole, power = _power_of_two(x * splat(1.4426950408889634))
    r = x - whole * splat(0.6931471805599453)
    series = splat(1 / 6) + r * (splat(1 / 24) + r * (splat(1 / 120) + r * splat(1 / 720)))
    return power * (splat(1.0) + r * (splat(1.0) + r * (splat(0.5) + r * series)))


@kernel
def new_rows(count: int) -> Floats:
    """Uninitialised rows that start on a cache line, so that no vector straddles two."""
    memory = np.empty(count * LANES + 16, np.float32)
    skip = -np.int64(memory.ctypes.data // 4) % 16
    return memory[skip : skip + count * LANES]
