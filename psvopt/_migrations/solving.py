"""Results, certificates and audits."""

MOVED = {
    "solving.pyomo_result:PyomoResult": "solving.result:Result",
}
