import random
import struct

import pytest
from unicorn import UC_HOOK_MEM_WRITE

from kafedge import _native
from kafedge.edge.connection import connect
from kafedge.edge.device import Command, RefusedError
from kafedge.edge.emulator import BANKS, BANKS_BYTES
from kafedge.format.container import pack, unpack


def answer(device, request):
    return device.call(*request)[4:]


def identity(model_bin):
    return _native.EdgeModel(model_bin).id


def reboot(device):
    device.line.cpu.mem_write(0x2000_0000, b"\xa5" * 0x4000)
    device.line.reset()


def power_cuts(device, action):
    """Do `action`. Then boot from the flash as it stood at each write: half done, and done."""
    cpu, writes = device.line.cpu, []

    def record(cpu, access, address, size, value, _):
        old = int.from_bytes(cpu.mem_read(address, size), "little")
        writes.append((address, size, old, value % 256**size))

    hook = cpu.hook_add(UC_HOOK_MEM_WRITE, record, begin=BANKS, end=BANKS + BANKS_BYTES - 1)
    cpu.ctl_flush_tb()
    action()
    cpu.hook_del(hook)
    for address, size, old, _ in reversed(writes):
        cpu.mem_write(address, old.to_bytes(size, "little"))

    rng = random.Random(0)
    for address, size, old, new in writes:
        for value in (old ^ (old ^ new) & rng.getrandbits(8 * size), new):
            cpu.mem_write(address, value.to_bytes(size, "little"))
            reboot(device)
            yield


def test_a_power_cut_in_an_update_leaves_the_old_model_or_the_new(
    device, life_bins, unit, plain_bin
):
    old, new = life_bins
    (old_requests, old_answers), (new_requests, new_answers) = unit(old), unit(new)
    device.install(plain_bin)  # The spare slot then holds a model too, which must never come back.
    device.install(old)
    device.call_all(old_requests[:5])
    device.call(Command.SAVE)

    seen = []
    for _ in power_cuts(device, lambda: device.install(new)):
        seen.append(device.describe().model_id)
        if seen[-1] == identity(old):
            assert answer(device, old_requests[5]) == old_answers[5]
        else:
            assert answer(device, new_requests[0]) == new_answers[0]
    assert len(seen) > len(new)
    assert seen == [identity(old)] * (len(seen) - 1) + [identity(new)]


def test_a_power_cut_in_a_save_leaves_the_old_history_or_the_new(device, life_bins, unit):
    requests, expected = unit(life_bins[0])
    device.install(life_bins[0])
    for request in requests[:4]:
        device.call(*request)
        device.call(Command.SAVE)
    device.call(*requests[4])

    saved = []
    for _ in power_cuts(device, lambda: device.call(Command.SAVE)):
        try:
            assert answer(device, requests[4]) == expected[4]
            saved.append(False)
        except RefusedError as refusal:
            assert "age did not increase" in str(refusal)
            saved.append(True)
        assert answer(device, requests[5]) == expected[5]
    assert len(saved) > 100
    assert saved == [False] * (len(saved) - 1) + [True]


def test_a_power_cut_in_a_save_leaves_what_was_learned_old_or_new(learning_bin, stream):
    x, y = stream
    probe = (Command.PREDICT, x[0].tobytes())
    with connect(learns=True) as device:
        device.install(learning_bin)
        outputs = [answer(device, probe)]
        for row in range(3):
            device.call(Command.SAVE)
            device.call(Command.LEARN, y[row].tobytes() + x[row].tobytes())
            outputs.append(answer(device, probe))
        assert len(set(outputs)) == 4
        seen = [
            answer(device, probe) for _ in power_cuts(device, lambda: device.call(Command.SAVE))
        ]
    assert seen == [outputs[-2]] * (len(seen) - 1) + [outputs[-1]]


def test_restore_goes_back_to_the_last_save(device, life_bins, unit):
    requests, expected = unit(life_bins[0])
    device.install(life_bins[0])
    device.call_all([*requests[:5], (Command.SAVE, b""), *requests[5:], (Command.RESTORE, b"")])
    assert answer(device, requests[5]) == expected[5]


@pytest.mark.parametrize("successor", [0, 1])
def test_an_installed_model_takes_no_earlier_state(device, life_bins, unit, successor):
    device.install(life_bins[0])
    device.call_all([*unit(life_bins[0])[0], (Command.SAVE, b"")])
    device.install(life_bins[successor])
    reboot(device)
    requests, expected = unit(life_bins[successor])
    assert answer(device, requests[0]) == expected[0]


def test_a_model_that_fails_its_known_answers_does_not_take_over(device, life_bins, unit):
    old, new = life_bins
    sections = unpack(new)
    sections["TEST"] = bytes([sections["TEST"][0] ^ 1]) + sections["TEST"][1:]
    requests, expected = unit(old)
    device.install(old)
    device.call_all(requests[:5])
    with pytest.raises(RefusedError, match="known-answer test"):
        device.install(pack("edge", sections))
    assert answer(device, requests[5]) == expected[5]
    reboot(device)
    assert device.describe().model_id == identity(old)


def test_a_model_that_decays_in_flash_gives_way_to_the_one_before(device, life_bins):
    for model_bin in life_bins:
        device.install(model_bin)
    flash = device.line.cpu.mem_read(BANKS, BANKS_BYTES)
    place = flash.index(life_bins[1]) + 100
    device.line.cpu.mem_write(BANKS + place, bytes([flash[place] ^ 4]))
    reboot(device)
    assert device.describe().model_id == identity(life_bins[0])


def test_an_abandoned_update_can_be_begun_again(device, life_bins):
    device.call(Command.BEGIN_UPDATE, struct.pack("<I", len(life_bins[0])))
    device.call(Command.CONTINUE_UPDATE, bytes(32))
    device.install(life_bins[1])
    assert device.describe().model_id == identity(life_bins[1])


@pytest.mark.parametrize("kind", ["plain", "learning", "life"])
def test_every_truncation_and_flipped_bit_is_refused(kind, plain_bin, learning_bin, life_bins):
    whole = {"plain": plain_bin, "learning": learning_bin, "life": life_bins[0]}[kind]
    number = int.from_bytes(whole, "little")
    # The larger file would take a minute, so it gets a sample.
    stride = 13 if kind == "life" else 1
    damaged = [whole[:length] for length in range(0, len(whole), stride)]
    bits = range(0, 8 * len(whole), stride)
    damaged += [(number ^ 1 << bit).to_bytes(len(whole), "little") for bit in bits]

    with connect(learns=kind == "learning") as device:
        device.install(plain_bin)
        for model_bin in [*damaged, whole + b"\0"]:
            with pytest.raises(RefusedError):
                device.install(model_bin)
        assert device.describe().model_id == identity(plain_bin)
        device.install(whole)
        assert device.describe().model_id == identity(whole)
