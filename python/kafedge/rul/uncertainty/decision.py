"""When to replace a unit: by the expected cost per unit of time."""

import numpy as np

from kafedge.arrays import Floats


def replacement_threshold(
    risks: Floats, times: Floats, mean_life: float, within: float, failure_cost: float
) -> float:
    """The probability of failure `within` the next period, above which replacing is cheaper.

    Keeping a unit for a period earns that much of the fleet's long-run cost rate, and risks the
    extra cost of a failure. That rate is the best that any threshold gives, by renewal and reward,
    where units spend these `times` at these `risks`. A replacement costs 1.
    """
    if failure_cost <= 1:
        return 1.0
    order = np.argsort(risks, kind="stable")
    served = np.cumsum(times[order])
    failures = np.cumsum((times * risks)[order]) / within
    renewals = max(served[-1] / mean_life, failures[-1])
    costs = renewals + (failure_cost - 1) * failures
    rate = (costs[served > 0] / served[served > 0]).min()
    # No replacement removes the risk that even the soundest unit runs.
    least_risk = risks[times > 0].min()
    return min(float(least_risk + rate * within / (failure_cost - 1)), 1.0)
