"""Joins the sources to the judge, and the judge to the responses."""
