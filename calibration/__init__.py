"""Does an interval hold as often as it claims? See docs/calibration.md."""
