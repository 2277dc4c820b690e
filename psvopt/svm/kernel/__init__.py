"""Training an SVM with a kernel, by its dual."""
