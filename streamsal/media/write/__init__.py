"""Encoders and containers."""
