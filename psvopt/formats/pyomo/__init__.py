"""Pyomo models in (`reader`) and out (`writer`). Importing either module imports Pyomo."""
