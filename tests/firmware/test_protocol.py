import random
import struct

import numpy as np
import pytest

from kafedge.edge import frames
from kafedge.edge.device import Command, Device, RefusedError
from kafedge.edge.line import Line


def answers(device, requests):
    """Replies without their ticks."""
    return [reply[4:] for reply in device.call_all(requests)]


def test_an_exchange_has_the_documented_bytes(device):
    device.line.write(bytes.fromhex("c0 2000dbdc00 6ca78c4a c0"))
    assert device.line.read() == bytes.fromhex("c0 a041dbdc00 a0f68dd6 c0")


def test_the_device_answers_the_first_frame_after_garbage(device, life_bins, unit):
    device.install(life_bins[0])
    rng = random.Random(0)
    for request, expected in zip(*unit(life_bins[0]), strict=True):
        cut_off = frames.encode(b"\x20\0\0\0")[: rng.randrange(9)]
        device.line.write(rng.randbytes(rng.randrange(600)) + rng.choice([cut_off, b"\xdb", b""]))
        assert answers(device, [request]) == [expected]


class Noisy(Line):
    """Damages, echoes and delays frames, but never twice in a row."""

    name, lossless = "A noisy line", False

    def __init__(self, line):
        self.line, self.rng = line, random.Random(0)
        self.fault, self.faults, self.late, self.echo = None, set(), b"", b""

    def damaged(self, data):
        place = self.rng.randrange(len(data))
        return data[:place] + bytes([data[place] ^ 1 << self.rng.randrange(8)]) + data[place + 1 :]

    def write(self, data):
        self.fault = None if self.fault else self.rng.choice(["request", "reply", "late", None])
        self.faults.add(self.fault)
        self.echo = data
        self.line.write(self.damaged(data) if self.fault == "request" else data)

    def read(self):
        data, echo, self.echo = self.line.read(), self.echo, b""
        if data and self.fault == "late":
            self.late = data
            return echo
        if data and self.fault == "reply":
            return echo + self.damaged(data)
        late, self.late = (self.late, b"") if data else (b"", self.late)
        return echo + late + data + late


def test_a_noisy_line_loses_no_request_and_doubles_none(device, life_bins, unit):
    noisy = Device(Noisy(device.line))
    noisy.install(life_bins[0])
    requests, expected = unit(life_bins[0])
    assert answers(noisy, requests) == expected
    assert noisy.line.faults == {"request", "reply", "late", None}


def test_bad_requests_are_refused_and_change_nothing(device, life_bins, unit):
    with pytest.raises(RefusedError, match="no model is installed"):
        device.call(Command.NEW_UNIT)
    device.install(life_bins[0])
    requests, expected = unit(life_bins[0])
    device.call_all(requests[:5])
    reading = requests[5][1]
    for request, reason in [
        (requests[4], "age did not increase"),
        (requests[0], "age did not increase"),
        ((Command.READING, struct.pack("<f", float("nan")) + reading[4:]), "not finite"),
        ((Command.READING, reading[:-4]), "number of values"),
        ((Command.READING, b""), "no such request"),
        ((Command.PREDICT, reading[4:]), "does not apply"),
        ((Command.UNIT_FAILED, reading[:4]), "no such request"),
        ((Command.CONTINUE_UPDATE, reading), "has not begun"),
        ((Command.COMMIT_UPDATE, b""), "has not begun"),
        ((Command.BEGIN_UPDATE, b"\xff" * 4), "larger than a slot"),
    ]:
        with pytest.raises(RefusedError, match=reason):
            device.call(*request)
    assert answers(device, requests[5:]) == expected[5:]


def precise(request, age=None):
    """The same reading, with its age or another as an f64."""
    (own,) = struct.unpack_from("<f", request[1])
    return Command.READING_F64, struct.pack("<d", own if age is None else age) + request[1][4:]


def test_the_host_learns_of_a_reset_and_of_where_the_history_ends(device, life_bins, unit):
    device.install(life_bins[0])
    singles, expected = unit(life_bins[0])
    requests = [*map(precise, singles)]
    assert np.isnan(device.progress().last_age)
    device.call_all([*requests[:5], (Command.SAVE, b""), *requests[5:9]])
    assert device.progress() == (9, 9, False)

    device.line.reset()
    with pytest.raises(RefusedError, match="was reset"):
        device.call(*requests[9])
    assert device.progress() == (5, 5, True)
    assert answers(device, requests[5:]) == expected[5:]


def test_a_wild_age_is_forgotten_across_a_save_and_a_reset(device, life_bins, unit):
    device.install(life_bins[0])
    requests, expected = unit(life_bins[0])
    device.call_all([(Command.NEW_UNIT, b""), *requests[:8], precise(requests[8], 4e9)])
    device.call(Command.SAVE)
    device.line.reset()
    assert device.progress().last_age == 8
    assert answers(device, requests[9:]) == expected[9:]


def test_the_age_keeps_its_tenths_of_a_second_after_ten_years(device, life_bins, unit):
    device.install(life_bins[0])
    device.call(Command.NEW_UNIT)
    for age in 3.156e8 + np.arange(30) / 10:
        device.call(*precise(unit(life_bins[0])[0][0], age))
        assert device.progress().last_age == age


def test_the_predicting_image_refuses_a_model_that_learns(device, learning_bin):
    with pytest.raises(RefusedError, match="only predicts"):
        device.install(learning_bin)
