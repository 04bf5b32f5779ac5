"""The last steps for a good formula: shortening it, snapping its constants, and its signs."""
