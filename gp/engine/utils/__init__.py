"""Shared plumbing: files, frames, signals, progress, random streams and bit sets."""
