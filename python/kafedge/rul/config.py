"""The life model's constants, each with its reason.

Times are in *nominal cycles*: 1/125 of the cap that suits the fleet, which is one cycle of C-MAPSS.
The values were chosen by cross-validation on training units. A trained model keeps the ones that
it answers or updates by, so a change here never alters a saved model.
"""

from dataclasses import dataclass

NOMINAL_CAP = 125
"""In nominal cycles: the cap that the literature uses on C-MAPSS."""


class Size:
    most_columns = 1000
    """Screening compares every pair of conditions and sensors."""
    sampled_values = 1_600_000
    """Preprocessing has long settled on so many."""
    checked_rows = 100_000
    """Of whole histories: enough to judge how units start and end, and how their sensors stray."""
    most_readings = 3000
    """A unit's, in training: 14 a nominal cycle already average the noise away."""
    readings_kept_whole = 40_000
    """A smaller fleet is not thinned, however dense."""
    fewest_failed = 2
    """One to learn from, and one to measure the error on."""
    probes = 2000
    """Enough rows to show the worst error of an export."""


class Time:
    cap_share = 0.58
    """Of the median life. It gives C-MAPSS its customary 125."""
    round_numbers = (0.8, 1.25, 2, 2.5, 3, 4, 5, 6, 8, 12.5)
    """So that a few more units seldom move the cap."""
    baseline = 50
    """Long enough to average out noise, and over before wear shows."""
    late = 15
    """A baseline that starts within this still shows a healthy unit."""
    short_history = 18.5
    """Less than the middle lag shows no trend."""
    half_age = 150
    """Age levels off beyond the usual life."""
    longest_gap = 25
    """Idle time up to this shifts the answer by less than its interval."""
    impossible_gap = 100
    """In caps."""
    least_gaps, rare_share = (0.001, 0.25), 0.01
    """A reading is early within half a gap that is this rare in training, held to these steps."""
    pace_lag = 5
    """The short moving average needs as long to recover from a gap."""
    sparse_pace = 2.5
    """From here, coverage falls under 0.85 unless the interval widens."""
    sparse_width = 8
    """At about every tenth reading the trends are no better than one reading."""
    usual_share = 0.9
    """A gap or a pace that this share of the training units stay within is normal for them."""
    margin = 1.5
    """New units exceed the extremes of the training units by a little."""


class TimeUnit:
    faster, readings = 8, 5
    """Of a unit that is read so many times as fast, the first and last few are judged alone."""
    wear, share = 0.4, 0.1
    """In caps, over a short history, and in over this share of the units: no noise does that."""


class Leaks:
    exact = 2e-5
    """A column is a function of something that leaves less than this share of its variance."""
    suspect = 0.005
    """Real sensors leave more, though a few come close."""
    staircase = 1.5
    """A column whose steps add up to less than this multiple of its range runs one way."""
    fewest_rows = 10
    """Fewer fit any function."""
    fewest_units = 5
    """With fewer failed units, anything that is fixed for a unit is a function of its life."""
    countdown_fit, countdown_slope = 0.95, 0.03
    """A noisy copy of the life is a line of slope 1, which no sensor has by chance."""
    lifetime_fit = 0.98
    """No attribute foretells the lifetime so well."""
    bulk = (0.02, 0.98)
    """Values are held within these quantiles, so that a few wild ones hide no leak."""
    fewest_steps, mostly_tied = 100, 0.8
    """For a staircase to be no chance, and for readings of equal life to speak for all."""
    consecutive = 0.1
    """Of the gaps between distinct whole numbers. A row number leaves at least this share at 1."""


class Conditions:
    most_continuous = 4
    """Their terms up to third order are as many as a device should evaluate."""
    explains_wearing, explains_other = 0.1, 0.6
    """Of a column's variance. Among columns without wear, it takes more to tell cause from peer."""
    most_regimes = 24
    """A condition with more levels is regressed out instead."""
    fewest_rows = 30
    """To standardise a regime's sensors."""
    least_gap = 0.08
    """Of a condition's range: an empty stretch this wide may part two regimes."""
    least_shift = 0.3
    """A split must explain this share of some other column's variance."""
    glitch_share = 0.05
    """A rarer cluster among the sensors is more likely bad data than a regime."""
    most_terms = 12
    """Each costs the device a multiplication for each sensor."""
    least_gain = 0.01
    """A term must explain this share of what is left of some sensor's variance."""
    switching = 0.2
    """A condition with this share of its variance in its steps is noise to a trend."""
    sampled_rows = 12_000
    """Enough to find a regime of 1% of the readings."""
    fewest_regressed, regressed_rows = 50, 20_000
    """Rows. Fewer cannot bear the terms, and more change nothing."""
    bulk = (0.005, 0.995)
    """Values are held within these quantiles, so that spikes make no regime."""
    most_by_age = 0.1
    """Of a life. Two sides of a split that are further apart in it are wear, not regimes."""
    within_share, least_width = 0.99, 0.01
    """A regime's width holds that share of its rows, and allows for another file's rounding."""
    beyond_farthest, beyond_usual = 1.3, 4
    """A regime reaches a little beyond its farthest row, unless that is a spike."""


class Sensors:
    knee = 6
    """Median deviations within which compression is mild, so that noise keeps its shape."""
    range_margin = 0.3
    """Of the range in training: new units go a little further."""
    gate, gate_share, least_gate = 1.6, 0.995, 0.05
    """A gate is this multiple of that quantile of the surprises, so sound readings pass."""
    patience = 3
    """A run of this many odd readings is no longer a glitch."""
    rest_factor, rest_slack = 2, 5.5
    """A sensor is stuck after this multiple of its usual longest rest, and this many readings."""
    restless = 16
    """Readings. A sensor that never rests so long shows that a still reading is frozen."""
    residual_lag = 8
    """Short, so that a recalibrated sensor is set aside before it colours the long average."""
    anchor = 0.75
    """Of a unit's own offset, where units have such. The rest shows a fault from the start."""
    own_check = 1.15
    """A sensor gets another kind of check than the rest only if that is this much tighter."""
    witness_ridge = 1e-3
    """So that no check rests on the small difference between two copies of a sensor."""
    leap = 1.3
    """A leap is flagged for good, so it gets this much more room than a residual."""
    least_tolerance = 0.15
    """Of a sensor's deviation, or of its leap the other way. Less does no harm."""
    tolerance = 3.5
    faulty_share, beyond = 0.02, 1.2
    """It may also go this far beyond all but that share of them, since a few units may be odd."""
    near_worst = 0.65
    """A faulty sensor raises the residuals of those that it witnesses, its twin's the most."""
    most_odd = 1
    """Wear moves several sensors, and smoothly. One that leaps alone has been recalibrated."""
    few_units = 10
    """Limits from so many failed units are doubled, since the next may well be unlike them all."""
    least_spread = 0.3
    """Of the usual, so that a coarse sensor that hardly moves in one regime does not dominate."""
    bulk, spike, noise_share = (0.002, 0.998), 3, 0.95
    """In training a spike lies beyond the bulk by its range, and by this multiple of the noise."""
    most_levels = 12
    """Of a text column, that get an indicator. Rarer ones are too few to learn from."""


class Health:
    lags = (5, 19, 59)
    """Level, slope and curvature of wear that takes about a cap."""
    fewest_failed = 5
    """To tell a sensor that wears from one that wanders."""
    early, middle, end = 0.3, (0.33, 0.5), 0.83
    """The stretches of a life, whose means show a drift."""
    agreement = 3.5
    """Standard errors. A thousand columns of noise seldom reach it."""
    growth = 4.5
    """Between the 3.5 of a random walk and the 8 of steady wear."""
    least_signal = 1.1
    """An index's variance as a multiple of its noise, below which it is not worth a track."""
    taper = 0.2
    """Weaker indexes are scaled by their share of the strongest one's signal, to this power."""
    units_per_index = 20
    """Beyond two indexes, each takes this many failed units to learn."""
    attribute_evidence = 2.5
    """Standard errors by which a fixed attribute must go with the lifetime."""
    age_weight, seen_weight = 6.0, 2.0
    """How much the first pilot makes of the age and, in late joiners, the time seen."""
    centers = 312
    """More gain under 1.5%, and each costs a device 29 instructions."""
    bandwidth, regularization = 0.7, 0.05
    """The bandwidth is a share of the root of the features' total variance."""
    enough_units = 70
    """With fewer, the filter is smoother in proportion."""
    smoothing = 0.25
    """The bandwidth grows by this power of that proportion."""
    apart = 3.0
    """Bandwidths to each side: whole and late histories then share one sum, and no centre."""
    noise_ridge, noise_floor = 0.02, 1e-4
    """So that no index rests on the small difference between two copies of a sensor."""
    attribute_changes = 0.1
    """A column that changes in under this share of the units is an attribute, with a few typos."""
    worn_scatter, scatter_floor = 0.1, 1e-3
    """Worn starts vary widely, so a start is judged mostly by how new ones vary."""
    false_late = 0.01
    """The share of new units' early readings that may look worn."""


class Trends:
    lags = (0.6, 7, 35)
    """The first is short, since a precise sensor needs no smoothing."""
    most_sensors = 32
    """The metric has four weights for each, in every feature."""
    pilot_rows, pilot_centers = 4000, 112
    """Its three pilots only have to rank the inputs."""
    scaling_rounds = 2
    """Rounds that only scale the inputs find the few that matter among many."""
    pilot_penalty = 0.1
    """Of the total weight, over the failed units: they, and not the rows, are the evidence."""
    penalties = (1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1)
    """Of the total weight. Cells take the least, and a dozen noisy units the most."""
    centers, bandwidth = 152, 1.1
    """A wide kernel does better on small fleets, and no worse on large ones."""
    rows = 6000
    """Neighbouring readings of a unit say the same."""
    telling_share = 0.1
    """A sensor with less of the importance may stray further in proportion: it does less harm."""
    fault_memory = 250
    """A fault stays flagged for as long again as it lasted, up to a usual life."""
    late_share = 0.1
    """With fewer late joiners in training, they are left to the second opinion."""


class Metric:
    pilot_centers, pilot_bandwidth, pilot_regularization = 128, 0.9, 0.5
    """A pilot only has to get the gradients' directions right."""
    pilot_rows, candidates = 5000, 2000
    """The rows that a pilot learns from, and those among which any centres are chosen."""
    power = 0.25
    """An axis is scaled by its share of the strongest one's squared gradient, to this power."""
    spare_axes = 3
    """The first round keeps so many more, since its pilot is the rougher."""
    largest = 1e9
    """Features are held within this, whatever the readings are."""


class Censoring:
    rounds = 3
    """Of imputing labels. More change nothing."""
    error = 0.05
    """In caps: the scale of a pilot's errors."""
    guessed_weight = 0.2
    """Of a label that is all guess."""
    still_running = 25
    """Life at a last reading, above which the unit does not look failed."""
    most_running = 0.3
    """Of units that were taken as failed. Noise makes a few look otherwise."""
    most_strange = 0.5
    """Of readings in an update. With more, it is no glitch but another kind of unit."""


@dataclass(frozen=True)
class Augmentation:
    """Saved with a model, since `update` makes its examples in the same way."""

    far: float = 1.2
    far_weight: float = 0.3
    """Of rows with more than `far` caps left, which are many and all teach the same thing."""
    ended: float = 5
    """Life within which a reading shows the state at failure."""
    run_on_readings: int = 40
    run_on_step: float = 2
    run_on_weight: float = 0.5
    """Readings after failure, ever sparser from this step, keep an overdue unit at zero."""
    least_wear: float = 1.1
    frozen_wear: float = 0.93
    """Sensors that freeze at failure may leave the tracks a little short of it."""
    most_wear: float = 3.5
    overdue: float = 40
    """Life below zero for each e-fold of wear beyond failure."""
    late_starts: int = 12
    late_rows: int = 200_000
    """Each unit is left-truncated so many times, as far as these rows allow."""
    late_weight: float = 4
    settling: float = 60
    settled_weight: float = 0.1
    """The first readings after joining are the hardest, so their weight decays to this."""
    unnoticed_weight: float = 0.3
    """Of late starts that look new. They teach that a steep trend means wear at any age."""


@dataclass(frozen=True)
class Fitting:
    """Saved with a model, since `update` goes on in the same way."""

    rows: int = 16_000
    late_rows: int = 10_000
    """Fifty rows a centre are as good as all."""
    floor: float = -0.1
    """In caps: targets past failure go down to here, so that the fit's ripple stays below zero."""
    batches: int = 8
    """New units are scored and then learned in so many turns."""


class Centers:
    late_share = 0.42
    """For histories that joined late: it evens out the loss against a model for each."""
    worn_share = 0.06
    """For wear beyond failure, where the function is flat."""
    feedback_steps = (0.01, 0.001)
    """Life falls slowly, so larger steps would chase the last label and forget the rest."""


class Selection:
    folds = 4
    """More cost time, and choose no better."""
    scored_rows = 20_000
    """The error is as sure as the units make it."""
    least_gain = 0.005
    """Of the squared error. Less is not worth the table of age alone."""
    evidence = 1.0
    """Sensors must cut the squared error by this over the failed units, or it may be luck."""
    upset = 2.0
    """Health indexes ignore the labels and so are the rougher guess on a few units. They must cut
    the squared error of the trends by this over the failed units."""
    most_evidence = 0.25
    """With a handful of failures, this much is taken as no luck."""


class Decision:
    within, failure_cost = 0.08, 10.0
    """Where none are given, for a report or a backtest: in caps, and in replacements. They are the
    literature's on C-MAPSS."""
    needless_periods = 5
    """An alarm was false if the unit went on running for more than so many periods."""


class Ratchet:
    nearly_spent, largest_rise, recovered = 0.08, 0.03, 0.3
    """In caps: about the model's error near failure, and well beyond it."""


@dataclass(frozen=True)
class Calibrating:
    """Saved with a model, since `update` calibrates in the same way."""

    reach: float = 1.25
    """In caps. Lives count up to here, so that an upper bound reaches the cap when it should."""
    bins: int = 200
    """Of the error: under 0.2% of the cap wide where errors are small."""
    error_floor: float = 0.08
    error_plateau: float = 0.6
    """In caps. Errors grow in proportion to the first plus the level, up to the second."""
    tail_units: float = 4
    widening_units: float = 2
    """A unit's errors go together. With n units each tail shrinks by `tail_units`/n of itself,
    and the interval widens by `widening_units`/n."""
    least_tail: float = 0.1
    survivors_widening: float = 1.5
    """Of the upper side, in a fleet so young that all outlast its oldest unit."""
    borrowing: float = 30
    """Each level takes this over n² of its neighbours' errors, within the next two."""
    least_borrowed: float = 0.005
    most_borrowed: float = 0.3


class Distribution:
    interval = (0.05, 0.95)
    tail = 0.25
    """What may yet go wrong with a unit that looks sound moves only the quantiles below this."""
    least_share = 0.3
    """And it leaves at least this share of each, or healthy young units would be replaced."""
    extremes = (0.0003, 0.995)
    """What stands for 0 and 1. The very extremes are one unit's accident."""


class Fallback:
    rows, history_rows = 8000, 120_000
    """The examples, and the readings of the spoilt histories that they come from."""
    fewest_histories, most_copies = 200, 30
    """So that every kind of mishap occurs. More copies of one unit add nothing."""
    bandwidth, penalty = 0.8, 3e-4
    """The penalty is of the total weight, over the failed units."""
    kinds = 4
    """Of distribution: as a rule, after few readings, on faster wear, and with a faulty sensor."""
    late, sparse, stretched, broken, faster, shifted = 0.6, 0.3, 0.15, 0.3, 0.2, 0.25
    """The shares of histories with each mishap."""
    sparsest, most_stretch, longest_break, fastest, longest_drift = 25, 30, 90, 2.6, 250
    """Beyond these, tracks look no different."""
    shift = (0.1, 0.7)
    """Of a sensor's range: from what noise hides, to what the range gives away."""
    line_penalty, line_rounds = 4, 8
    """Of the line for faulty sensors. The penalty is of the total weight, over the failed units."""
    break_weight = 15
    """Of the first reading after a break, which would otherwise be too rare to learn from."""
    widening = 0.12
    """Of the table for brief histories. It pools unlike mishaps, and must hold for the harder."""
    narrowing = 0.25
    """Of the lower side of that table, in a fleet so young that all outlast its oldest unit."""
    suspect_share = 0.75
    """Of the distribution, where the model has a stand-in and so errs less than the line."""
    suspect = 0.6
    """Of a sensor's tolerance. Sound readings seldom pass it, and a drift does harm from here."""
    faster_power = 3
    """Where a unit may be wearing faster, copies weigh their speed to this power: it shows late."""
    dissent_share = 0.02
    """Of sound readings on each side, on which the two opinions differ enough to widen."""
    leniency = 2
    """At the cap the opinions differ about three times as much as near failure."""
    dissent_width, patience = 0.06, 0.18
    """In caps: about the second opinion's own error, and more than sound readings ever reach."""
    sparse_share = 0.5
    """On sparse readings the two opinions are about as good, and their mean is better."""
    youth, youth_width = 85, 20
    """Until a history is this long, wear at its start, or faster wear, could have gone unseen."""
    informed = 0.5
    """Of the variance. A second opinion that explains less would only condemn young units."""


class Repair:
    scale = 0.4
    """In caps: wear is measured as exp(-life / this), which is about linear in the sensors."""
    least_recovery, mended = 0.45, 0.45
    """Of that wear, a repair undoes at least so much, and leaves at most so much."""
    ridge = 1.5
    """So that the measure rests on every signal that wears, and a step in one is no repair."""
    worn_life = 0.5
    """In caps. A unit that was never given less shows too little wear to tell a repair by."""


@dataclass(frozen=True)
class Plan:
    """The sizes of a model's stages."""

    fewest_centers: int
    """At which it beats the next leaner plan."""
    indexes: int
    width: int
    trend_width: int
    """Features of the health and of the trends recipe."""
    knots: int
    probabilities: tuple[float, ...]
    age_knots: int
    cross_checks: bool = False
    fallback_centers: int = 0
    fallback_width: int = 0
    fallback_knots: int = 0
    budget: int | None = None
    """Centres, unless the filter's own setting holds."""


# Dense in the lower tail, since a decision to replace turns on about 0.5%.
_DENSE = (0, 0.002, 0.01, 0.05, 0.12, 0.25, 0.5, 0.75, 0.95, 1)
_SPARSE = (0, 0.05, 0.5, 0.95, 1)
PLANS = (
    Plan(
        200,
        4,
        7,
        12,
        9,
        _DENSE,
        16,
        cross_checks=True,
        fallback_centers=40,
        fallback_width=4,
        fallback_knots=6,
    ),
    Plan(
        48,
        3,
        5,
        6,
        5,
        _SPARSE,
        8,
        fallback_centers=12,
        fallback_width=2,
        fallback_knots=3,
    ),
    Plan(12, 2, 3, 3, 3, _SPARSE[:2] + _SPARSE[3:], 4),
)
"""From rich to lean. The first is the default, and the others serve `max_bytes`."""
