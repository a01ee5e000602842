"""The forum as a site: its API and its pages in one application."""
