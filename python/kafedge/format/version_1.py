"""Brings files of version 1 up to version 2. tests/format/version-1 pins what they must answer.

Version 1 had one `LIFE` section for all the stages, and kept some constants in its code. They are
written out here as they were, and every guard that it lacked is left open to all that a sound
clock can give.
"""

import json
import struct
from statistics import NormalDist
from typing import Any

import numpy as np

from kafedge import _native
from kafedge.arrays import Singles
from kafedge.errors import FormatError
from kafedge.format import document
from kafedge.format.container import Sections, checksum, pack, unpack
from kafedge.format.device_model import Frontend, flat, stage_sections

Stages = dict[str, dict[str, Any]]

_HEADER = struct.Struct("<8H14f")
# Of a saved filter: its kind, its kernel, its budget, and the bytes in a number.
_SPEC = struct.Struct("<H6xd24xd216xQ")
# By kind, the words for each centre and for one more: QKRLS, and the seven gradient filters.
_REPLACING = {13: 1, **dict.fromkeys((3, 4, 5, 6, 8, 19, 20), 4)}
_TRACKER = 17
_OPEN = 1e30
_PROBABILITIES = (0, 0.002, 0.05, 0.5, 0.95, 1)
_AUGMENTATION = {
    **{"far": 1.2, "far_weight": 0.3, "ended": 5, "overdue": 40, "unnoticed_weight": 0.3},
    **{"run_on_readings": 40, "run_on_step": 2, "run_on_weight": 0.5},
    **{"least_wear": 1.1, "frozen_wear": 0.93, "most_wear": 3.5},
    **{"late_starts": 12, "late_rows": 200_000, "late_weight": 4},
    **{"settling": 60, "settled_weight": 0.1},
}
_FITTING = {"rows": 16_000, "late_rows": 10_000, "floor": -0.1, "batches": 8}
_CALIBRATING = {
    **{"reach": 1.25, "bins": 200, "tail_units": 4, "widening_units": 2, "least_tail": 0.1},
    **{"borrowing": 30, "least_borrowed": 0.005, "most_borrowed": 0.3},
    **{"error_floor": 1, "error_plateau": 0, "survivors_widening": 0},
}


def migrate(data: bytes, device_model: bytes | None) -> bytes:
    sections = unpack(data)
    match sections.kind:
        case "model":
            return pack("model", model_sections(sections))
        case "filter":
            return pack("filter", sections | {"FILT": saved_filter(sections["FILT"])})
        case "edge":
            return _device_model(sections)
    if device_model is None:
        raise FormatError("it is a state in an earlier format: give the `model` that saved it")
    return _state(sections, device_model)


def saved_filter(old: bytes) -> bytes:
    return old + _added_state(old)


def _added_state(old: bytes) -> bytes:
    """What a saved filter now has at its end.

    KRLS-T has its last sample's change, which is none. A kind that replaces centres starts with the
    least distance between two: at infinity, none is ever replaced.
    """
    if len(old) < _SPEC.size:
        return b""
    kind, kernel, budget, number_bytes = _SPEC.unpack_from(old)
    if number_bytes not in (4, 8) or not 1 <= budget <= len(old):
        return b""
    if kind == _TRACKER:
        return bytes(number_bytes * (2 + int(budget)))
    if kernel != 0 or kind not in _REPLACING:
        return b""
    words = np.zeros(_REPLACING[kind] * (1 + int(budget)), f"<f{number_bytes}")
    words[0] = np.inf
    return words.tobytes()


def model_sections(old: dict[str, bytes]) -> dict[str, bytes]:
    """Of a trained model. Its pickle held the same sections."""
    meta, stages = json.loads(old["META"]), _stages(old["LIFE"])
    settings, time, tracked = meta["settings"], meta["timescale"], "averages" in stages
    time["cycle"] = time.pop("tick")
    # Unrounded, since the ages of made-up examples are compared with it.
    if tracked:
        stages["clock"]["late_age"] = time["origin"] + time["step"] + 15 * time["cycle"]
    else:
        stages["scaling"]["means"] = 0 * stages["scaling"]["means"]
    regressor = {"filter": None, "grid": meta["grid"], "rules": _FITTING}
    if not meta["grid"]:
        order = settings["order"] or ("shuffled" if tracked else "natural")
        regressor |= {"order": order, "resamples": tracked}
    errors = np.frombuffer(old["CALI"], "<f4").reshape(4, -1, 200)
    nothing, features = np.zeros(0), _native.Filter.from_bytes(old["FILT"]).n_features
    saved = {
        "settings": settings,
        "recipe": "health" if tracked else "raw",
        "columns": meta["columns"],
        "inputs": meta["selection"] | {"offsets": meta["offsets"]},
        "time": time,
        "pipeline": {"stages": stages},
        "regressor": regressor,
        "augmentation": _AUGMENTATION,
        "calibration": {
            "counts": np.stack([errors, 0 * errors]),
            "cap": time["cap"],
            "rules": _CALIBRATING,
        },
        "register": {
            "fingerprints": np.frombuffer(old["UNIT"], "<u8"),
            "witnesses": [],
            "lifetimes": {"entry": nothing, "exit": nothing, "failed": nothing.astype(bool)},
            **dict.fromkeys(("learned_until", "ages", "values"), nothing),
        },
        # It kept no lifetimes, but its unit of time came from their median.
        "mean_life": 125 * time["cycle"] / 0.58,
        "foretells": True,
        "probes": np.frombuffer(old["PROB"], "<f4").reshape(-1, features),
        "importance": meta["importance"],
        "figures": {"held_out_rmse": None, "age_rmse": None, "age_weight": 0.0, **meta["figures"]},
    }
    return document.to_sections(saved) | {"FILT": saved_filter(old["FILT"])}


def _device_model(old: Sections) -> bytes:
    body = {tag: old[tag] for tag in ("KSUM", "LERN") if tag in old}
    if "LERN" in body:
        body["LERN"] += _added_state(body["LERN"][4:])
    metadata = json.loads(old.get("META", b"{}"))
    if "LIFE" in old:
        return Frontend(stage_sections(_stages(old["LIFE"])), metadata).sealed(body)
    _, count = struct.unpack_from("<II", old["TEST"])
    rows = np.frombuffer(old["TEST"], "<f4", offset=8).reshape(count, -1)
    return Frontend({}, metadata, rows).sealed(body)


def _state(old: Sections, device_model: bytes) -> bytes:
    if old["MDID"] != checksum(device_model):
        raise FormatError("it was saved by another model")
    model = unpack(device_model, "edge")
    sections = {**old, "MDID": checksum(_device_model(model))}
    if "FILT" in old and "LERN" in model:
        sections["FILT"] += _added_state(model["LERN"][4:])
    if "UNIT" in old and "LIFE" in model:
        sections["UNIT"] = _unit(np.frombuffer(old["UNIT"], "<f4"), model["LIFE"])
    return pack("state", sections)


def _unit(words: Singles, life: bytes) -> bytes:
    _, _, _, terms, sensors, indexes, _, _, _, _, _, _, step, *_ = _HEADER.unpack_from(life)
    sizes = np.cumsum([1, 7, 3 * sensors, 5 * indexes, terms])
    previous, unit, watches, tracks, _, record = np.split(words, sizes)
    first_age, age, seen, first_wear, unfamiliar, taint, limit = unit
    last, still, strikes = watches.reshape(-1, 3).T
    fields = {
        **{"first_age": first_age, "age": age, "streak": 0, "owed": 0, "watched": age - first_age},
        **{"last_age": age, "taken_age": age, "before_age": max(age - step, first_age)},
        **dict.fromkeys(("last_rest", "before_rest", "taken_rest", "rul", "flags"), 0),
        **{"seen": seen, "pace": step * (seen > 0), "first_wear": first_wear},
        **{"taint": taint, "unfamiliar": unfamiliar, "limit": limit, "delays": np.zeros(0)},
        **dict.fromkeys(
            (
                "breaks",
                "worst",
                "leapt",
                "most_wear",
                "least_life",
                "repairs",
                "answered",
                "tail_share",
            ),
            0,
        ),
        **dict.fromkeys(("level", "kind", "fallback_level", "fallback_kind", "fallback_share"), 0),
        **{
            "last": last,
            "still": still,
            "strikes": strikes,
            "baseline": 0 * last,
            "residual": 0 * last,
        },
        "tracks": np.append(np.zeros(4 * bool(indexes)), tracks.reshape(-1, 5)[:, 1:]),
    }
    return previous.tobytes() + _native.write_state(flat(fields)) + record.tobytes()


def _stages(life: bytes) -> Stages:
    _, conditions, regimes, terms, sensors, indexes, features, knots, *rest = _HEADER.unpack_from(
        life
    )
    cap, ceiling, gain, intercept, step, origin, late_age, short_history, baseline, *rest = rest
    short, middle, long, half_age, reach = rest
    shapes = [
        (4, knots, 2),
        (conditions,),
        (regimes, conditions + 2 * sensors),
        (terms, 3),
        (sensors, 4 + terms + 2 * indexes),
        ((1 + 2 * features) * bool(indexes), 3 + 4 * indexes),
    ]
    words = np.frombuffer(life, "<f4", offset=_HEADER.size)
    parts = np.split(words, np.cumsum([np.prod(shape) for shape in shapes[:-1]]))
    intervals, scales, by_regime, factors, by_sensor, rows = map(np.reshape, parts, shapes)
    lows, highs, gates, rests = by_sensor[:, :4].T
    standards, links = by_regime[:, conditions:], by_sensor[:, 4 + terms :]

    stages: Stages = {
        "clock": {
            **{"step": step, "origin": origin, "late_age": late_age, "baseline": baseline},
            **{"short_history": short_history, "longest_first_step": step + short},
            **{"half_age": half_age, "half_seen": middle, "pace_lag": step + short},
            **dict.fromkeys(("sparse_pace", "latest_start", "oldest"), _OPEN),
            **{"longest_gap": 100 * cap, "wild_gap": 100 * cap, "least_gap": step / 1000},
            **{"sparse_width": 1, "earliest_start": -_OPEN},
        },
        "scaling": {
            **{"means": standards[:, ::2], "scales": standards[:, 1::2], "compresses": False},
            "shares": by_sensor[:, 4 : 4 + terms],
        },
        "cleaning": {
            **{"lows": lows, "highs": highs, "gates": gates, "rests": rests},
            **{"step": step, "gate_gap": step + short, "first_gate": 1, "patience": 3},
            **{"restless": 16 * step, "fault_memory": long},
            **{"residual_gain": 0, "near_worst": 1, "most_odd": -1},
            **dict.fromkeys(("rises", "falls"), np.full(sensors, _OPEN)),
            **dict.fromkeys(
                ("intercepts", "scales", "anchors", "reversals", "witnesses", "weights"),
                np.zeros(0),
            ),
        },
        "output": {"cap": cap, "ceiling": ceiling, "gain": gain, "intercept": intercept},
        "distribution": _distribution(intervals),
    }
    if conditions:
        stages["regimes"] = {
            "centers": by_regime[:, :conditions],
            "scales": scales,
            "terms": factors,
        }
        stages["regimes"] |= {"reach": reach, "patience": 3}
    if indexes:
        # The clock now has a fourth feature, which this model does without.
        rows = np.insert(rows, 3, 0, axis=1)
        largest = np.full(features, 1e9)
        stages["health"] = {"weights": links[:, ::2], "loadings": links[:, 1::2]}
        stages["averages"] = {"short": short, "middle": middle, "long": long}
        stages["metric"] = {"matrices": rows[1:].reshape(2, features, -1), "delayed_entry": rows[0]}
        stages["metric"] |= {"lows": -largest, "highs": largest}
        shares = {"nearly_spent": 0.08, "largest_rise": 0.03, "recovered": 0.3}
        stages["ratchet"] = {name: share * cap for name, share in shares.items()}
    return stages


def _distribution(intervals: Singles) -> dict[str, Any]:
    """It had only the 90% interval. Each side of the prediction is taken as half a normal curve."""
    normal = NormalDist()
    scores = np.array([*map(normal.inv_cdf, np.clip(_PROBABILITIES, 0.0003, 0.995))])
    offsets = scores / normal.inv_cdf(0.95) * intervals[:, :, (scores > 0).astype(int)]
    ends = {
        "lower": _PROBABILITIES.index(0.05),
        "upper": _PROBABILITIES.index(0.95),
        "tail": 1,
        "least_share": 1,
    }
    return {
        "probabilities": np.array(_PROBABILITIES),
        "offsets": offsets,
        "knots": intervals.shape[1],
        **ends,
    }
