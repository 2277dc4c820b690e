"""The work of ``psvopt reduce``."""
