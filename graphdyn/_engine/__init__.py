"""Turning a system into kernel calls, and stepping.

Kernels work on raw pointers, eight numbers at a time. In an ensemble the eight are one node of eight runs; in
a single run they are eight nodes. Both layouts do the same operations on each number in the same order, which
is why a row of a sweep replays bit for bit. So there is no fastmath, and every fused multiply-add is spelled.
"""
