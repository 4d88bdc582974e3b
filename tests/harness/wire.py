"""Just enough of Kafka's wire format to act as a group's member."""

import struct


def int32(value: int) -> bytes:
    return struct.pack(">i", value)


def encode(value: str | bytes) -> bytes:
    return value.encode() if isinstance(value, str) else value


def text(value: str | bytes) -> bytes:
    raw = encode(value)
    return struct.pack(">h", len(raw)) + raw


def blob(raw: bytes) -> bytes:
    return int32(len(raw)) + raw


def array(items: list[bytes]) -> bytes:
    return int32(len(items)) + b"".join(items)


class Reply:
    """A response, read from just after its correlation id."""

    def __init__(self, raw: bytes) -> None:
        self.raw, self.at = raw, 4

    def take(self, code: str) -> int:
        """The next integer, of a `struct` format character."""
        (value,) = struct.unpack_from(">" + code, self.raw, self.at)
        self.at += struct.calcsize(">" + code)
        return int(value)

    def text(self) -> str:
        size = max(self.take("h"), 0)
        self.at += size
        return self.raw[self.at - size : self.at].decode(errors="replace")
