"""Checks recorded answers against the invariants, which share no code with the reference."""

import invariants

RULES = (
    invariants.trailing_run,
    invariants.pairs,
    invariants.fifteen_and_thirty_one,
    invariants.the_count,
    invariants.illegal_exactly_above_31,
)


def verify(observations, reference):
    for seen in observations:
        for rule in RULES:
            if not rule(seen["input"], seen["actual"]):
                yield f"{seen['check']}: {seen['actual']} breaks this rule: {rule.__doc__}"
