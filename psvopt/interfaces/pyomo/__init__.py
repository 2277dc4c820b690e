"""psvopt as a solver of Pyomo's."""
