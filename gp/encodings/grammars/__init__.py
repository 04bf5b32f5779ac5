"""Grammatical evolution: a grammar's text, codons to text and back, and text to programs."""
