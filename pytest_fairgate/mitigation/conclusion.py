"""What a trial found, in the sentences that every output shows."""

from collections.abc import Callable, Sequence

from pytest_fairgate.errors import counted
from pytest_fairgate.mitigation.aiming.aim import Aim, plain_subject
from pytest_fairgate.mitigation.winner import Entrant, best_barred, nearest

_FEW_PEOPLE = 50


def conclusion(
    aim: Aim,
    entrants: Sequence[Entrant],
    best: Entrant | None,
    smallest: Callable[[], tuple[int, str]],
) -> str:
    """`smallest` gives the size and the name of the smallest group that is compared."""
    if aim.goals and all(goal.met_today for goal in aim.goals):
        also = f" The cheapest method that also meets them is {best.method}." if best else ""
        return f"The model already meets the limits, so it needs no fix.{also}"
    sentences = []
    if best is not None:
        role = "cheapest fix that meets the limits" if aim.goals else "best method"
        was, now = (f"{one['favorable_rate']:.1%}" for one in (best.before, best.row))
        change = f"stays at {now}" if was == now else f"goes from {was} to {now}"
        sentences.append(f"The {role} is {best.method}, which {_effect(best)}.")
        sentences.append(f"The overall favourable rate {change}.")
        if best.row["needs_protected"]:
            sentences.append("It needs the protected attribute to decide, which some uses forbid.")
    elif not aim.goals:
        meets = f" and has {' and '.join(map(str, aim.conditions))}" if aim.conditions else ""
        sentences.append(f"No method that is allowed gains more than it costs{meets}.")
    else:
        sentences.append("No method that is allowed can be counted on to meet the limits.")
        if near := nearest(entrants):
            sentences.append(f"The nearest is {near.method}, which {_effect(near)}.")
            sentences.append(f"It {near.shortcoming}.")
            sentences.append(_way_on(near, *smallest()))
    if barred := best_barred(entrants, best):
        sentences.append(
            f"Against the rules, {barred.method} {_effect(barred)}. It {barred.breaks}, so it wins "
            f"only if you allow {' and '.join(map(repr, barred.lacks))}."
        )
    return " ".join(sentences)


def _way_on(near: Entrant, people: int, group: str) -> str:
    if people < _FEW_PEOPLE:
        return (
            f"The group {group} has only {counted(people, 'row')}, so its rate is largely chance: "
            "get more of them, or leave such groups out with min_group_size."
        )
    if near.missed or near.tuned.is_sure:
        return (
            "A looser limit, or features that depend less on the group, may leave room for a fix."
        )
    return "More training rows, or a slightly looser limit, may settle it."


def _effect(one: Entrant) -> str:
    aim = one.aim
    name = plain_subject(aim.metric, aim.attributes)
    before, after = (aim.metric.unfairness(row["gap"]) for row in (one.before, one.row))
    points = 100 * one.row["cost"]
    lost = "the true favourable cases" if aim.keep_rate else "accuracy"
    amount = f"{points:.1f}% of {lost}" if aim.keep_rate else f"{points:.1f} points of {lost}"
    price = (
        f"loses {amount}"
        if points >= 0.05
        else f"loses none of {lost}"
        if aim.keep_rate
        else "loses no accuracy"
    )
    return f"takes {name} from {before:.3f} to {after:.3f} and {price}"
