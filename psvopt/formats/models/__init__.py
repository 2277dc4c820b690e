"""LP and MPS files. Either is parsed into `Contents`, and written from a `Portable` problem."""

from psvopt.formats.models.files import is_model_file, read_model, read_model_file, write_model

__all__ = ["is_model_file", "read_model", "read_model_file", "write_model"]
