"""The duality gap of a trained SVM."""
