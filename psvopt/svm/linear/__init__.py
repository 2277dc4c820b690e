"""Training an SVM on the rows themselves, or on a few monomials of them."""
