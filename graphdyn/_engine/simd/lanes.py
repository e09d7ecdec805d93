"""An explicit vector type for Numba, whose auto-vectoriser does not reach these loops.

A vector holds floats, unsigned 64-bit words, 32-bit indices or flags. Operators work lane by lane,
and a plain number beside a vector is repeated in every lane.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeAlias

from llvmlite import binding, ir
from numba import njit, types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 8

# Numba types a kernel from the arguments that it is called with, and `Call` holds those to these names.
Vector: TypeAlias = Any
Vectors: TypeAlias = Annotated[Any, "vectors"]  # a pointer to vectors
Numbers: TypeAlias = Annotated[Any, "numbers"]  # a pointer to plain floats or integers
Calls: TypeAlias = Annotated[Any, "program"]  # a pointer to a program

_I32 = ir.IntType(32)
_ELEMENTS = {"float": ir.DoubleType(), "word": ir.IntType(64), "index": _I32, "flag": ir.IntType(1)}
_SCALARS = {"float": types.float64, "word": types.uint64, "index": types.int32}

inlined = njit(error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)


def has_wide_registers() -> bool:
    """Return whether Numba compiles for AVX-512, where a vector takes one register of 32."""
    return "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2]


class Lanes(types.Type):
    """The Numba type of a vector."""

    def __init__(self, kind: str, width: int = WIDTH) -> None:
        self.kind, self.width = kind, width
        super().__init__(f"{kind}{width}")

    @property
    def llvm(self) -> ir.VectorType:
        """The same type in LLVM."""
        return ir.VectorType(_ELEMENTS[self.kind], self.width)


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, lanes.llvm)


def _pack(builder: Any, vector_type: ir.VectorType, scalars: Sequence[Any]) -> Any:
    vector = ir.Constant(vector_type, None)
    for lane, scalar in enumerate(scalars):
        vector = builder.insert_element(vector, scalar, _I32(lane))
    return vector


def _unpack(builder: Any, vector: Any) -> list[Any]:
    return [builder.extract_element(vector, _I32(lane)) for lane in range(vector.type.count)]


def _widen(context: Any, builder: Any, value: Any, given: Any, wanted: Lanes) -> Any:
    if isinstance(given, Lanes):
        return value
    first = _pack(builder, wanted.llvm, [context.cast(builder, value, given, _SCALARS[wanted.kind])])
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_I32, wanted.width), None))


def _first_vector(*given: Any) -> Any:
    return next((each for each in given if isinstance(each, Lanes)), None)


def _lanewise(emit: Callable[..., Any], common: Lanes) -> Callable[..., Any]:
    """Return Numba's code generator for `emit(builder, *vectors)`, with plain numbers widened."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(args, signature.args, strict=True)
        return emit(builder, *(_widen(context, builder, value, given, common) for value, given in pairs))

    return generate


def _operator(function: Callable[..., Any], on_floats: str | None, on_words: str) -> None:
    """Define a binary operator by its LLVM instructions. Unlike `overload`, this compiles nothing."""
    compares = not on_words.rstrip("_").isalpha()

    @type_callable(function)
    def typing(context: Any) -> Any:
        def result(left: Any, right: Any) -> Any:
            common = _first_vector(left, right)
            return common and (Lanes("flag", common.width) if compares else common)

        return result

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        common = _first_vector(*signature.args)

        def emit(builder: Any, left: Any, right: Any) -> Any:
            if compares:
                compare = builder.fcmp_ordered if common.kind == "float" else builder.icmp_unsigned
                return compare(on_words, left, right)
            return getattr(builder, str(on_floats) if common.kind == "float" else on_words)(left, right)

        return _lanewise(emit, common)(context, builder, signature, args)

    for pair in [(Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)]:
        lower_builtin(function, *pair)(lower)


for _name, _instructions in {
    "add": ("fadd", "add"),
    "sub": ("fsub", "sub"),
    "mul": ("fmul", "mul"),
    "truediv": ("fdiv", "udiv"),
    "and": (None, "and_"),
    "or": (None, "or_"),
    "xor": (None, "xor"),
    "lshift": (None, "shl"),
    "rshift": (None, "lshr"),
}.items():
    _operator(getattr(operator, f"__{_name}__"), *_instructions)
    _operator(getattr(operator, f"__i{_name}__"), *_instructions)
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _operator(getattr(operator, _name), _sign, _sign)


def _llvm(name: str, builder: Any, *args: Any) -> Any:
    vector_type = args[0].type
    signature = ir.FunctionType(vector_type, [vector_type] * len(args))
    full_name = f"llvm.{name}.v{vector_type.count}f64"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, full_name), args)


def _unary(emit: Callable[..., Any], kind: str | None = None) -> Any:
    """Define a function of one vector, which returns one of the same width."""

    def function(_: Any, x: Any) -> Any:
        result = Lanes(kind or x.kind, x.width)
        return result(x), _lanewise(lambda builder, value: emit(builder, value, result.llvm), x)

    return intrinsic(function)


absolute = _unary(lambda builder, x, _: _llvm("fabs", builder, x))
floor = _unary(lambda builder, x, _: _llvm("floor", builder, x))
rint = _unary(lambda builder, x, _: _llvm("rint", builder, x))
sqrt = _unary(lambda builder, x, _: _llvm("sqrt", builder, x))
negate = _unary(lambda builder, x, _: builder.fneg(x))
invert = _unary(lambda builder, x, _: builder.not_(x))
to_bits = _unary(lambda builder, x, result: builder.bitcast(x, result), "word")
from_bits = _unary(lambda builder, x, result: builder.bitcast(x, result), "float")
as_number = _unary(lambda builder, x, result: builder.select(x, result(1.0), result(0.0)), "float")
spread_top_bit = _unary(lambda builder, x, result: builder.ashr(x, result(63)))


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """Repeat a float, or an integer as a word, in every lane."""
    result = Lanes("float" if isinstance(number, types.Float) else "word")
    return result(number), _lanewise(lambda builder, vector: vector, result)


@intrinsic
def zero(_: Any, pointer: Any) -> Any:
    """Return the vector of zeros that fits a pointer."""
    return pointer.dtype(pointer), lambda *_: pointer.dtype.llvm(None)


@intrinsic
def lane_numbers(_: Any) -> Any:
    """Return the words 0, 1, ..., WIDTH - 1."""
    return Lanes("word")(), lambda *_: Lanes("word").llvm(list(range(WIDTH)))


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """Return a * b + c, rounded once."""
    result = _first_vector(a, b, c)
    if result is None:
        return types.float64(a, b, c), lambda _, builder, __, args: builder.fma(*args)
    return result(a, b, c), _lanewise(lambda builder, *args: _llvm("fma", builder, *args), result)


@intrinsic
def where(_: Any, flags: Any, chosen: Any, otherwise: Any) -> Any:
    """Choose lane by lane."""
    result = _first_vector(chosen, otherwise) or Lanes("float", flags.width)
    return result(flags, chosen, otherwise), _lanewise(lambda builder, *args: builder.select(*args), result)


@intrinsic
def any_lane(_: Any, flags: Any) -> Any:
    """Return whether a flag is set in any lane."""
    packed = ir.IntType(flags.width)
    return types.boolean(flags), _lanewise(
        lambda builder, value: builder.icmp_unsigned("!=", builder.bitcast(value, packed), packed(0)), flags
    )


@intrinsic
def flags_of(_: Any, byte: Any) -> Any:
    """Return a flag for each bit, with the lowest in the first lane."""
    result = Lanes("flag")
    return result(types.uint8), lambda _, builder, __, args: builder.bitcast(args[0], result.llvm)


@intrinsic(prefer_literal=True)
def shifted(_: Any, low: Any, high: Any, lane: Any) -> Any:
    """Return the vector that starts at a constant lane of one, and runs on into the next."""
    first = lane.literal_value

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if not has_wide_registers():
            return builder.shuffle_vector(*args[:2], Lanes("index").llvm([first + k for k in range(WIDTH)]))
        # LLVM would choose a general permutation, with which a step on a lattice takes a third longer on AMD.
        binding.initialize_native_asmparser()
        kind = ir.FunctionType(low.llvm, [low.llvm] * 2)
        return builder.asm(kind, f"valignq $${first}, $1, $2, $0", "=v,v,v", args[:2], side_effect=False)

    return low(low, high, lane), generate


@intrinsic
def rarely(_: Any, condition: Any) -> Any:
    """Return a condition, and have the registers serve the path on which it is false."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(args[0].type, [args[0].type] * 2)
        expect = cgutils.get_or_insert_function(builder.module, kind, "llvm.expect.i1")
        return builder.call(expect, [args[0], cgutils.false_bit])

    return types.boolean(condition), generate


@intrinsic
def lane_of(_: Any, vector: Any, lane: Any) -> Any:
    """Return one lane as a plain number."""
    result = _SCALARS[vector.kind](vector, types.intp)
    return result, lambda context, builder, signature, args: builder.extract_element(*args)


@intrinsic
def flat(_: Any, vectors: Any) -> Any:
    """Return a pointer to the plain numbers inside the vectors."""
    result = types.CPointer(_SCALARS[vectors.dtype.kind])
    return result(vectors), lambda context, builder, signature, args: builder.bitcast(
        args[0], context.get_value_type(result)
    )


@intrinsic
def pick(_: Any, values: Any, index: Any) -> Any:
    """Return `values[index]` as a vector. A vector of indices takes a plain number for each lane."""
    result = Lanes("float")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if not isinstance(index, Lanes):
            return _widen(
                context, builder, builder.load(builder.gep(args[0], [args[1]])), values.dtype, result
            )
        start = builder.bitcast(args[0], ir.DoubleType().as_pointer())
        picked = [builder.load(builder.gep(start, [at])) for at in _unpack(builder, args[1])]
        return _pack(builder, result.llvm, picked)

    return result(values, index), generate


@intrinsic
def add_at(_: Any, sums: Any, index: Any, vector: Any) -> Any:
    """Add a vector where `pick` would read it, lane by lane in order."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start, places, addends = args[0], [args[1]], [args[2]]
        if isinstance(index, Lanes):
            start = builder.bitcast(start, ir.DoubleType().as_pointer())
            places, addends = _unpack(builder, args[1]), _unpack(builder, args[2])
        for at, addend in zip(places, addends, strict=True):
            address = builder.gep(start, [at])
            builder.store(builder.fadd(builder.load(address), addend), address)
        return context.get_dummy_value()

    return types.none(sums, index, vector), generate


@intrinsic
def prefetch(_: Any, values: Any, index: Any) -> Any:
    """Ask for `values[index]` to be brought into the cache."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = builder.bitcast(builder.gep(args[0], [args[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _I32(0), _I32(3), _I32(1)])  # to read, and keep, as data
        return context.get_dummy_value()

    return types.none(values, types.intp), generate


def _vector_at(builder: Any, numbers: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(numbers, [index]), Lanes("float").llvm.as_pointer())


@intrinsic
def load_from(_: Any, numbers: Any, index: Any) -> Any:
    """Return the vector that starts at any plain float."""
    signature = Lanes("float")(numbers, types.intp)
    return signature, lambda _, builder, __, args: builder.load(_vector_at(builder, *args), align=8)


@intrinsic
def store_from(_: Any, numbers: Any, index: Any, vector: Any) -> Any:
    """Write a vector where `load_from` would read it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _vector_at(builder, *args[:2]), align=8)
        return context.get_dummy_value()

    return types.none(numbers, types.intp, vector), generate


@intrinsic
def leading_zeros(_: Any, word: Any) -> Any:
    """Return how many bits stand above a plain word's highest set bit."""
    return types.int64(word), lambda _, builder, __, args: builder.ctlz(args[0], cgutils.true_bit)


def from_c_library(name: str, arity: int = 1) -> Any:
    """Define a function that calls the C library's, one lane at a time."""

    def emit(builder: Any, *vectors: Any) -> Any:
        signature = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * arity)
        function = cgutils.get_or_insert_function(builder.module, signature, name)
        lanes = zip(*(_unpack(builder, vector) for vector in vectors), strict=True)
        return _pack(builder, vectors[0].type, [builder.call(function, args) for args in lanes])

    if arity == 1:
        return intrinsic(lambda _, x: (x(x), _lanewise(emit, x)))
    return intrinsic(lambda _, x, y: (x(x, y), _lanewise(emit, x)))
