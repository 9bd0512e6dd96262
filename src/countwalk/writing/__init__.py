"""Samples and marginals as bytes, and the streams that take them."""
