"""Machine code for a traced formula and its gradient, which works on several people at once.

numba leaves a loop unvectorised if it calls exp or erf, so the graph goes straight to numba's code generator, as
vector instructions. A table is an array of
(rows, columns, LANES): the lanes of a row go through the same loops together.
"""

import gzip
import hashlib
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

from llvmlite import binding, ir
from numba import types
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic

from .arrays import Floats
from .compiled import cache_folder
from .files import new_file
from .source import engine_digest
from .traced import Loop, Traced, derivatives

LANES = 8
_FLOAT, _INT = ir.DoubleType(), ir.IntType(64)
_FLOATS, _INTS, _POINTER = ir.VectorType(_FLOAT, LANES), ir.VectorType(_INT, LANES), ir.PointerType(_FLOAT)
_ARITHMETIC = {"add": "fadd", "subtract": "fsub", "multiply": "fmul", "divide": "fdiv", "negative": "fneg"}
_WHOLE = 1.5 * 2**52 + 1023  # added to a float, it rounds it, and leaves it in the last bits with an exponent's bias
_SOURCE = engine_digest()  # now, since the files may change under a running program
_loaded: list[Any] = []  # code lasts only as long as its engine


def _signature(tables: int) -> Any:
    """The parameters and the gradient, then each table with its count of rows."""
    return ir.FunctionType(_FLOAT, [_POINTER, _INT] * (2 + tables))


def _each(number: float, kind: Any = _FLOATS) -> Any:
    return ir.Constant(kind, [number] * LANES)


class _Writer:
    def __init__(self, tables: int) -> None:
        self.module = ir.Module()
        function = ir.Function(self.module, _signature(tables), "formula")
        self.parameters, self.gradient, *self.tables = function.args[::2]
        self.lengths = function.args[5::2]
        self.code = ir.IRBuilder(function.append_basic_block())
        self.written: dict[Traced, Any] = {}

    def finish(self, result: Traced) -> str:
        """Returns the sum over the lanes, and adds its derivatives to the gradient."""
        slopes = {one.detail: self.value(slope) for one, slope in derivatives([(result, 1)], 0).items()}
        for position, slope in slopes.items():
            place = self.code.gep(self.gradient, [_INT(position)])
            self.code.store(self.code.fadd(self.code.load(place), self.across(slope)), place)
        self.code.ret(self.across(self.value(result)))
        return str(self.module)

    def across(self, lanes: Any) -> Any:
        name = f"llvm.vector.reduce.fadd.v{LANES}f64"
        return self.code.call(self.declared(name, _FLOAT, _FLOAT, _FLOATS), [_FLOAT(0), lanes], fastmath=["reassoc"])

    def declared(self, name: str, result: Any, *inputs: Any) -> Any:
        return self.module.globals.get(name) or ir.Function(self.module, ir.FunctionType(result, inputs), name)

    def value(self, traced: Traced) -> Any:
        if traced not in self.written:
            self.written[traced] = self.step(traced, *[self.value(one) for one in traced.inputs])
        return self.written[traced]

    def step(self, traced: Traced, *inputs: Any) -> Any:
        code, detail = self.code, traced.detail
        match traced.operation:
            case "same":
                return inputs[0]
            case "constant":
                return _each(detail)
            case "parameter":
                first = code.insert_element(_each(0.0), code.load(code.gep(self.parameters, [_INT(detail)])), _INT(0))
                return code.shuffle_vector(first, first, _each(0, ir.VectorType(ir.IntType(32), LANES)))
            case "column":
                return code.load(self.cell(inputs[0], detail), align=8)
            case "if_less":
                return code.select(code.fcmp_ordered("<", *inputs[:2]), *inputs[2:])
            case "sqrt" | "fabs":
                return code.call(self.declared(f"llvm.{traced.operation}.v{LANES}f64", _FLOATS, _FLOATS), inputs)
            case "round":
                return code.fsub(code.fadd(inputs[0], _each(_WHOLE)), _each(_WHOLE))
            case "power_of_two":
                biased = code.bitcast(code.fadd(inputs[0], _each(_WHOLE)), _INTS)
                return code.bitcast(code.shl(biased, _each(52, _INTS)), _FLOATS)
            case "binary_exponent":
                biased = code.lshr(code.bitcast(inputs[0], _INTS), _each(52, _INTS))
                whole = code.or_(biased, code.bitcast(_each(_WHOLE - 1023), _INTS))
                return code.fsub(code.bitcast(whole, _FLOATS), _each(_WHOLE))
            case "loop":
                return self.loop(detail)
            case "result":
                return inputs[0][detail]
        return getattr(code, _ARITHMETIC[traced.operation])(*inputs, flags=["contract", "nsz"])

    def row(self, table: int, index: Any, columns: int) -> Any:
        return self.code.gep(self.tables[table], [self.code.mul(index, _INT(columns * LANES))])

    def cell(self, row: Any, column: int) -> Any:
        return self.code.bitcast(self.code.gep(row, [_INT(column * LANES)]), _FLOATS.as_pointer())

    def loop(self, loop: Loop) -> list[Any]:
        """Over one row or more. All lanes have the same span."""
        code, table = self.code, loop.table
        span = [code.fptosi(code.extract_element(self.value(end), _INT(0)), _INT) for end in table.span]
        first, stop = span or (_INT(0), self.lengths[table.position])
        before, body = code.block, code.append_basic_block()
        code.branch(body)
        code.position_at_end(body)
        index, *carried = code.phi(_INT), *(code.phi(_FLOATS) for _ in loop.carried)
        self.written |= dict(zip(loop.carried, carried, strict=True))
        self.written[loop.row] = self.row(table.position, index, len(table.row._fields))
        if loop.kept:  # an array of one row takes every row's values in turn, where none are wanted
            position, values = loop.kept
            place = code.select(code.icmp_signed("<", index, self.lengths[position]), index, _INT(0))
            for column, one in enumerate(values):
                code.store(self.value(one), self.cell(self.row(position, place, len(values)), column), align=8)
        following, *updates = code.add(index, _INT(1)), *map(self.value, loop.updates)
        starts = first, *(_each(0.0) for _ in carried)
        for one, start, update in zip((index, *carried), starts, (following, *updates), strict=True):
            one.add_incoming(start, before)
            one.add_incoming(update, code.block)
        code.cbranch(code.icmp_signed("<", following, stop), body, after := code.append_basic_block())
        code.position_at_end(after)
        return updates


def compile_formula(name: str, trace: Callable[[], Traced], tables: int) -> int:
    """The address of its code, for `run`. The code is cached on disk under this name, where it can be."""
    processor = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    key = hashlib.sha256(repr((name, _SOURCE, processor, binding.llvm_version_info)).encode()).hexdigest()
    file = cache_folder() / f"formula-{key[:32]}.gz"
    with global_compiler_lock:
        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        machine = binding.Target.from_default_triple().create_target_machine(*processor, jit=True)
        try:
            code = gzip.decompress(file.read_bytes())
        except (OSError, EOFError, zlib.error):
            code = b""
        if not code:
            code = machine.emit_object(binding.parse_assembly(_Writer(tables).finish(trace())))
            with suppress(OSError):
                file.parent.mkdir(parents=True, exist_ok=True)
                with new_file(file) as temporary:
                    temporary.write_bytes(gzip.compress(code))
        _loaded.append(engine := binding.create_mcjit_compiler(binding.parse_assembly(""), machine))
        engine.add_object_file(binding.ObjectFileRef.from_data(code))
        engine.finalize_object()
        return int(engine.get_function_address("formula"))


def _run(_: Any, address: Any, arrays: Any) -> Any:
    def write(context: Any, code: Any, signature: Any, given: Any) -> Any:
        inputs = []
        for position, kind in enumerate(arrays):
            array = context.make_array(kind)(context, code, code.extract_value(given[1], position))
            inputs += [array.data, code.extract_value(array.shape, 0)]
        return code.call(code.inttoptr(given[0], _signature(len(arrays) - 2).as_pointer()), inputs)

    return types.float64(address, arrays), write


# In a kernel, with contiguous arrays: the parameters, the gradient to add to, and the tables.
run = cast(Callable[[int, tuple[Floats, ...]], float], intrinsic(_run))
