"""built_from.py BUILD: the Debian packages whose headers or archives go into the program and the library."""

import os
import re
import subprocess
import sys


def output(*words):
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout


def ninja(*words):
    return output("ninja", "-n", "-C", sys.argv[1], "-t", *words)


commands = ninja("commands", "lanewise", "lanewise_shared")
objects = re.findall(r" -o (\S+\.(?:o|pch)) ", commands)
archives = re.findall(r" (/usr/\S+\.a)\b", commands)
headers = re.findall(r"^ +(/\S+)$", ninja("deps", *objects), re.M)
files = {os.path.realpath(path) for path in archives + headers}
owners = output("dpkg", "--search", *(path for path in files if path.startswith("/usr/")))
print(*sorted({line.split(":")[0] for line in owners.splitlines()}), sep="\n")
