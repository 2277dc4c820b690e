"""Files in the CPLEX LP format. They are read into, and written from, the same forms as MPS."""
