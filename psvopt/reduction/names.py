"""The names of the methods. Nothing is imported here, so that ``--help`` can list them."""

METHODS = ("psv", "minimal", "hull", "psvh", "ka", "km", "relabel", "working-set")
PROVED_METHODS = ("psv", "minimal", "hull")  # for the hard margin, with a proof for every drop
