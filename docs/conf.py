"""Sphinx's settings for the manual, which ``make docs`` builds."""

import sys
from pathlib import Path

import graphdyn

sys.path.insert(0, str(Path(__file__).parent))

project = "graphdyn"
release = graphdyn.__version__
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "_reference",
]

html_theme = "furo"
html_title = project
html_static_path = html_css_files = ["manual.css"]
html_show_copyright = html_copy_source = False

myst_heading_anchors = 3  # so that a link to a heading is written as for a Markdown viewer
smartquotes_action = "D"  # dashes alone, since x' is a derivative
highlight_language = "none"  # a block that names no language is an equation

default_role = "py:obj"
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # the docstrings say it in words
autosummary_generate = False
napoleon_google_docstring = napoleon_use_param = napoleon_use_rtype = False
napoleon_custom_sections = [("Attributes", "params_style")]
toc_object_entries_show_parents = "hide"
