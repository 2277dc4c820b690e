"""Meeting other libraries."""
