"""Vector code in which each lane is one replication: an instruction builder, and its compiler."""

import ctypes
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from threading import Lock
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir

Value = Any  # of LLVM

I32, I64, F64 = ir.IntType(32), ir.IntType(64), ir.DoubleType()

_compiling = Lock()  # or every thread of a run would compile the kernel for itself


class Builder(ir.IRBuilder):  # type: ignore[misc]
    """Loops, variables and arrays on top of llvmlite's instructions."""

    def __init__(self, pointers: Sequence[str], integers: Sequence[str], lanes: int) -> None:
        types = [ir.PointerType()] * len(pointers) + [I64] * len(integers)
        function = ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), types), "kernel")
        for pointer in function.args[: len(pointers)]:
            pointer.add_attribute("noalias")
        super().__init__(function.append_basic_block())
        self.given = dict(zip((*pointers, *integers), function.args, strict=True))
        self.lanes = lanes
        self.floats, self.words = ir.VectorType(F64, lanes), ir.VectorType(I64, lanes)
        self.executed, self._trips = 0.0, 1.0  # an estimate of the instructions that run

    def _insert(self, instruction: Value) -> None:
        super()._insert(instruction)
        self.executed += self._trips

    def real(self, x: float) -> Value:
        return self.floats([F64(x)] * self.lanes)

    def word(self, x: int) -> Value:
        return self.words([I64(x)] * self.lanes)

    def splat(self, x: Value) -> Value:
        one = self.insert_element(ir.VectorType(x.type, self.lanes)(ir.Undefined), x, I32(0))
        return self.shuffled(one, one, [0] * self.lanes)

    def shuffled(self, x: Value, y: Value, order: Sequence[int]) -> Value:
        return self.shuffle_vector(x, y, ir.VectorType(I32, len(order))([*map(I32, order)]))

    def joined(self, parts: Sequence[Value]) -> Value:
        """Vectors end to end; there are a power of two of them."""
        if len(parts) == 1:
            return parts[0]
        left, right = self.joined(parts[: len(parts) // 2]), self.joined(parts[len(parts) // 2 :])
        return self.shuffled(left, right, range(2 * left.type.count))

    def intrinsic(self, name: str, *xs: Value) -> Value:
        kind = xs[0].type
        full = f"llvm.{name}.{'' if kind == F64 else f'v{self.lanes}'}f64"
        signature = ir.FunctionType(kind, [kind] * len(xs))
        return self.call(self.module.declare_intrinsic(full, (), signature), xs)

    def variable(self, initial: Value) -> Value:
        with self.goto_entry_block():
            slot = self.alloca(initial.type)
        self.store(initial, slot)
        return slot

    def flat(self, row: Value, width: int, column: Value) -> Value:
        return self.add(self.mul(row, I64(width), flags=["nsw"]), column, flags=["nsw"])

    def at(self, array: Value, element: Any, i: Value) -> Value:
        return self.gep(array, [i], inbounds=True, source_etype=element)

    def get(self, array: Value, element: Any, i: Value) -> Value:
        return self.load(self.at(array, element, i), typ=element, align=4)

    def put(self, array: Value, i: Value, x: Value) -> None:
        self.store(x, self.at(array, x.type, i), align=4)

    @contextmanager
    def repeating(self, condition: Any, trips: float) -> Iterator[None]:
        """A while loop, of about so many trips. `condition` emits its test."""
        test, body, done = (self.append_basic_block() for _ in range(3))
        self.branch(test)
        self.position_at_end(test)
        self.cbranch(condition(), body, done)
        self.position_at_end(body)
        outer, self._trips = self._trips, self._trips * trips
        yield
        self._trips = outer
        self.branch(test)
        self.position_at_end(done)

    @contextmanager
    def loop(self, start: Value, stop: Value, trips: float = 1) -> Iterator[Value]:
        """A counted loop. `trips` estimates its length, where that is no constant."""
        if isinstance(stop, int):
            start, stop, trips = I64(start), I64(stop), stop - start
        counter = self.variable(start)
        with self.repeating(lambda: self.icmp_signed("<", self.load(counter), stop), trips):
            i = self.load(counter)
            yield i
            self.store(self.add(i, I64(1), flags=["nsw"]), counter)


def compiled(source: str) -> Any:
    """The kernel for this processor, with no fast-math. Calling it releases the GIL."""
    with _compiling:
        return _compiled(source)


@lru_cache(maxsize=256)
def _compiled(source: str) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_default_triple().create_target_machine(
        cpu=llvm.get_host_cpu_name(), features=llvm.get_host_cpu_features().flatten(), jit=True
    )
    module = llvm.parse_assembly(source)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.slp_vectorization = False
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    engine = llvm.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    arguments = module.get_function("kernel").arguments
    types = [ctypes.c_void_p if x.type.is_pointer else ctypes.c_int64 for x in arguments]
    kernel: Any = ctypes.CFUNCTYPE(None, *types)(engine.get_function_address("kernel"))
    kernel.engine = engine  # it owns the machine code
    return kernel
