"""Read a pickle's opcodes into inert records.

Python's unpickler is not used, not even with an allow-list: it hashes whatever the file nests, which can
crash or hang it, and sizes its memo by a number in the file. Here nothing is imported, called or hashed, and
an opcode makes at most one small object, besides the bytes that it brings along.
"""

import io
import mmap
import pickletools
from dataclasses import dataclass
from typing import Any

from wordkiln.errors import FormatError, LimitError
from wordkiln.formats.gensim_pickle.names import Name, advice_on, look_up

BYTES_PER_OPCODE = 80
"""The most memory that one opcode takes up."""
_LONGEST_INTEGER_BITS = 256


class Pairs(list[Any]):
    """A dictionary: its keys and values in turn."""

    __slots__ = ()


@dataclass(slots=True, eq=False, repr=False)
class Call:
    """What an unpickler would have called, and then done to the result."""

    name: Name
    arguments: tuple[Any, ...]
    state: Any = None
    pairs: Pairs | None = None


_OPCODES = {ord(opcode.code): opcode for opcode in pickletools.opcodes}
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_TUPLE_LENGTHS = {"TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}


def parse(data: bytes | mmap.mmap, most_opcodes: int, path: str) -> Any:
    """The pickled value. Damage raises one of the built-in errors of a wrong index, type or value."""
    machine = _Machine(data, path)
    stack, memo = machine.stack, machine.memo
    push, remember, integer = stack.append, memo.append, int.from_bytes
    at = 0
    for _ in range(most_opcodes):
        # Nearly all of a vocabulary is these few opcodes, which are five times as fast when read in place.
        code = data[at]
        if code == 0x94:  # MEMOIZE
            remember(stack[-1])
            at += 1
        elif code == 0x8C:  # SHORT_BINUNICODE
            start = at + 2
            at = start + data[at + 1]
            push(data[start:at].decode("utf-8", "surrogatepass"))
        elif code == 0x4B:  # BININT1
            push(data[at + 1])
            at += 2
        elif code == 0x6A:  # LONG_BINGET
            push(memo[integer(data[at + 1 : at + 5], "little")])
            at += 5
        elif code == 0x4D:  # BININT2
            push(data[at + 1] + 256 * data[at + 2])
            at += 3
        elif code == 0x4A:  # BININT
            push(integer(data[at + 1 : at + 5], "little", signed=True))
            at += 5
        elif code == 0x68:  # BINGET
            push(memo[data[at + 1]])
            at += 2
        elif code == 0x72:  # LONG_BINPUT
            machine.put(integer(data[at + 1 : at + 5], "little"))
            at += 5
        elif code == 0x2E:  # STOP
            return stack.pop()
        else:
            at = machine.step(code, at + 1)
    raise LimitError(f"{path} holds more objects than a file of its size can, or than fit in memory.")


class _Machine:
    def __init__(self, data: bytes | mmap.mmap, path: str) -> None:
        self.stack: list[Any] = []
        self.memo: list[Any] = []
        self._marks: list[int] = []
        self._file: Any = io.BytesIO(data) if isinstance(data, bytes) else data
        self._path = path

    def put(self, index: int) -> None:
        """Every pickler numbers its memo in order; that of Python 2 from 1."""
        if index == 1 and not self.memo:
            self.memo.append(None)
        if index != len(self.memo):
            raise ValueError("its objects are not numbered in order")
        self.memo.append(self.stack[-1])

    def step(self, code: int, at: int) -> int:
        """Carry out the opcode whose argument starts at `at`, and say where the next one is."""
        opcode = _OPCODES[code]
        if opcode.arg is None:
            self._rearrange(opcode.name)
            return at
        self._file.seek(at)
        self._take(opcode.name, opcode.arg.reader(self._file))
        return int(self._file.tell())

    def _take(self, opcode: str, argument: Any) -> None:
        match opcode:
            case "BINUNICODE" | "BINUNICODE8" | "UNICODE" | "BINFLOAT" | "FLOAT":
                self.stack.append(argument)
            case "SHORT_BINBYTES" | "BINBYTES" | "BINBYTES8" | "BYTEARRAY8":
                self.stack.append(bytes(argument))
            case "SHORT_BINSTRING" | "BINSTRING":
                self.stack.append(argument.encode("latin-1"))
            case "INT" | "LONG" | "LONG1" if argument.bit_length() <= _LONGEST_INTEGER_BITS:
                self.stack.append(argument)
            case "BINPUT" | "PUT":
                self.put(argument)
            case "GET":
                self.stack.append(self.memo[argument])
            case "GLOBAL" | "INST":
                self.stack.append(self._allowed(*argument.split(" ", 1)))
                if opcode == "INST":
                    self._refuse(opcode)
            case "PROTO" | "FRAME":
                pass
            case _:
                self._refuse(opcode)

    def _rearrange(self, opcode: str) -> None:
        stack = self.stack
        match opcode:
            case "MARK":
                self._marks.append(len(stack))
            case "REDUCE" | "NEWOBJ":
                arguments = stack.pop()
                stack[-1] = _call(stack[-1], arguments)
            case "BUILD":
                state = stack.pop()
                _of_type(Call, stack[-1]).state = state
            case "TUPLE1" | "TUPLE2" | "TUPLE3":
                stack.append(tuple(self._from(len(stack) - _TUPLE_LENGTHS[opcode])))
            case "TUPLE":
                stack.append(tuple(self._from(self._marks.pop())))
            case "EMPTY_DICT":
                stack.append(Pairs())
            case "DICT":
                stack.append(Pairs(self._from(self._marks.pop())))
            case "SETITEM" | "SETITEMS":
                items = self._from(len(stack) - 2 if opcode == "SETITEM" else self._marks.pop())
                _pairs_of(stack[-1]).extend(items)
            case "EMPTY_LIST" | "EMPTY_SET":
                stack.append([])
            case "LIST" | "FROZENSET":
                stack.append(self._from(self._marks.pop()))
            case "APPEND" | "APPENDS" | "ADDITEMS":
                items = self._from(len(stack) - 1 if opcode == "APPEND" else self._marks.pop())
                _of_type(list, stack[-1]).extend(items)
            case "NONE" | "NEWTRUE" | "NEWFALSE" | "EMPTY_TUPLE":
                stack.append(_CONSTANTS[opcode])
            case "STACK_GLOBAL":
                name = _of_type(str, stack.pop())
                stack[-1] = self._allowed(_of_type(str, stack[-1]), name)
            case _:
                self._refuse(opcode)

    def _from(self, depth: int) -> list[Any]:
        """Take off the stack all that lies above `depth`."""
        if depth < 0:
            raise ValueError("an opcode lacks its operands")
        items = self.stack[depth:]
        del self.stack[depth:]
        return items

    def _allowed(self, module: str, name: str) -> Name:
        module, name = module[:100], name[:100]
        if meaning := look_up(module, name):
            return meaning
        raise FormatError(
            f"{self._path} is a pickle that names {f'{module}.{name}'!r}, and wordkiln runs no code from a "
            f"file. {advice_on(module, name)}"
        )

    def _refuse(self, opcode: str) -> None:
        raise FormatError(f"{self._path} is a pickle with the opcode {opcode}, unlike any that gensim saves.")


def _call(name: Any, arguments: Any) -> Call:
    _of_type(tuple, arguments)
    if name is Name.NEW_OBJECT:
        return Call(_of_type(Name, arguments[0]), ())
    return Call(_of_type(Name, name), arguments)


def _pairs_of(target: Any) -> Pairs:
    if type(target) is not Call:
        return _of_type(Pairs, target)
    if target.pairs is None:
        target.pairs = Pairs()
    return target.pairs


def _of_type(kind: type, value: Any) -> Any:
    if type(value) is not kind:
        raise TypeError("an opcode has the wrong kind of operand")
    return value
