"""MPS and QPS files: `reader` takes the fixed and free forms, and `writer` gives a portable one."""
