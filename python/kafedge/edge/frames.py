"""Frames on a serial line: words and their CRC-32, delimited by SLIP. See docs/protocol.md."""

import zlib

END = b"\xc0"
_ESCAPE = b"\xdb"


def encode(body: bytes) -> bytes:
    packet = body + _checksum(body)
    return END + packet.replace(_ESCAPE, b"\xdb\xdd").replace(END, b"\xdb\xdc") + END


def decode(stream: bytes) -> tuple[list[bytes], bytes]:
    """The bodies of the sound frames in `stream`, and the start of one that is yet to end."""
    *ended, rest = stream.split(END)
    packets = (part.replace(b"\xdb\xdc", END).replace(b"\xdb\xdd", _ESCAPE) for part in ended)
    whole = (packet for packet in packets if len(packet) >= 8 and len(packet) % 4 == 0)
    return [packet[:-4] for packet in whole if packet[-4:] == _checksum(packet[:-4])], rest


def _checksum(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(4, "little")
