"""MPS and QPS files, read in the free or the fixed form and written in a portable one."""
