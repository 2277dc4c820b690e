"""The exact method: keep the potential support vectors, with a proof for every row."""
