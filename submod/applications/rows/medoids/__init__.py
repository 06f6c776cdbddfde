"""Facility location on points, however many there are."""
