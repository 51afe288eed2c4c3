"""Simulations, the papers' tables and the calibration study."""
