"""Sphinx's settings. The source is the whole repository, so the pages' links work in both."""

project = "psvopt"
root_doc = "docs/contents"
include_patterns = ["*.md", "docs/**", "models/README.md"]
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 3
autodoc_typehints = "none"
autodoc_default_options = {
    "members": True,
    "exclude-members": "set_fit_request, set_score_request, set_partial_fit_request",
}
default_role = "code"
napoleon_use_ivar = True
html_theme = "furo"
html_title = project
