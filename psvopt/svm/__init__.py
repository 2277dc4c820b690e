"""Training one SVM."""
