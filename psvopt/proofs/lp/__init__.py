"""The checks of a certificate for an LP or a QP."""
