"""Calling kernels: compiling, checked calls, the control table, the main loop, and threads."""
