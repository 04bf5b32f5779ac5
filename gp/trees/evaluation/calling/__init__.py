"""Calling a program from Python, with single values or with arrays.

A tree of floats that is called with numbers runs in `native` code. Other calls with single values
use tiered compilation (`function`). A program starts as `closures`, which are quick to make, and
after many calls becomes generated `source`, which is quick to run. Both are made from the same
`templates`. Arrays, and calls whose arithmetic raises, go to `general`.
"""
