"""Radiographs of welds: marking indications for an inspector."""
