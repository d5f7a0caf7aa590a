#!/usr/bin/env python3
"""Runs paidan's `bifrost` command with the same arguments, for agents that are told to call this file."""
import os
import sys

try:
    os.execvp("bifrost", ["bifrost", *sys.argv[1:]])
except OSError as error:
    print(f"Can't run bifrost ({error.strerror}). Install paidan, and put its commands on PATH.", file=sys.stderr)
    sys.exit(127)
