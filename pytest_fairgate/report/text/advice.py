"""The sentences that say what to do about a gap, which every output shares."""

from pytest_fairgate.report.advice_record import ProfileRecord

_PROXIES_NAMED = 3
_LEAST_PROXY_SHARE = 0.05


def main_proxies(profile: ProfileRecord) -> list[str]:
    """The few columns whose shuffling removes a real part of the metric."""
    least = _LEAST_PROXY_SHARE * profile["baseline"]
    return [name for name, fall in profile["proxies"].items() if (fall or 0) > least][
        :_PROXIES_NAMED
    ]


def recommendation(profile: ProfileRecord) -> str:
    return f"Recommended: {profile['category']} (holds in {profile['stability']:.0%} of resamples)."


def weakness(profile: ProfileRecord) -> str | None:
    if not profile["weaknesses"]:
        return None
    return (
        f"This advice is weak, as {' and '.join(profile['weaknesses'])}; a trial would settle it."
    )
