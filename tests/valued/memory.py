"""The memory of one work-group, which rejects races and accesses out of bounds, and can take changes back."""

from typing import NamedTuple

from .errors import Undefined

READ, WRITE = "read", "write"
SEVERAL_LANES = -1
ABSENT = object()


class Object(NamedTuple):
    """A buffer, an LDS variable or an alloca."""

    name: str
    size: int
    private: bool = False
    read_only: bool = False
    initial: bytes | None = None


class Pointer(NamedTuple):
    object: Object
    offset: int

    @property
    def in_bounds(self):
        return 0 <= self.offset <= self.object.size


class Memory:
    def __init__(self):
        self.bytes = {}  # By place. None is a byte that is not known.
        self.accesses = {}  # By the number of barriers passed and place: the lane, and its mode.
        self.outputs = {}  # By slot and lane: the type, the name and the value.
        self.barriers = 0
        self.journal = []

    def put(self, table, key, value):
        self.journal.append((table, key, table.get(key, ABSENT)))
        table[key] = value

    def mark(self):
        return len(self.journal)

    def roll_back(self, mark):
        while len(self.journal) > mark:
            table, key, old = self.journal.pop()
            if old is ABSENT:
                del table[key]
            else:
                table[key] = old

    def claim(self, pointer, size, lane, mode, align=1):
        """The places of an access's bytes. Its mode is READ, WRITE or the name of a commutative atomic."""
        if pointer is None:
            raise Undefined
        target, offset = pointer
        if not 0 <= offset <= target.size - size or offset % align or (target.read_only and mode != READ):
            raise Undefined
        owner = lane if target.private else None
        places = [(target.name, owner, offset + k) for k in range(size)]
        if not target.private and not target.read_only:
            for place in places:
                self.reject_race((self.barriers, place), lane, mode)
        return places

    def reject_race(self, key, lane, mode):
        """Between two barriers, lanes may share a byte only to read it, or all for the same atomic."""
        earlier_lane, earlier_mode = self.accesses.get(key, (lane, mode))
        if earlier_lane == lane:
            self.put(self.accesses, key, (lane, mode if mode == earlier_mode else WRITE))
        elif mode == earlier_mode != WRITE:
            self.put(self.accesses, key, (SEVERAL_LANES, mode))
        else:
            raise Undefined

    def read_bytes(self, target, places):
        return [self.bytes.get(place, target.initial and target.initial[place[2]]) for place in places]

    def write_bytes(self, places, values):
        for place, value in zip(places, values, strict=True):
            self.put(self.bytes, place, value)

    def read(self, pointer, size, lane, mode=READ, align=1):
        places = self.claim(pointer, size, lane, mode, align)
        values = self.read_bytes(pointer.object, places)
        return None if None in values else int.from_bytes(bytes(values), "little")

    def write(self, pointer, size, lane, bits, mode=WRITE, align=1):
        values = [None] * size if bits is None else bits.to_bytes(size, "little")
        self.write_bytes(self.claim(pointer, size, lane, mode, align), values)

    def contents(self, buffer):
        return self.read_bytes(buffer, [(buffer.name, None, k) for k in range(buffer.size)])
