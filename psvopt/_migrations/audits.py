"""What `audit` found."""

MOVED = {
    "proofs.lp.points": "solving.violations",
    "proofs.lp.points:Precision": "_migrations.audits:Digits",
}


class Digits:
    """Of a pair of digits and decimals, a finding now holds the digits."""

    def __new__(cls, digits: int | None, decimals: int | None) -> int:  # type: ignore[misc]
        return digits or 0
