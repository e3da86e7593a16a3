"""The options that several commands take."""

import re
from argparse import ArgumentParser
from pathlib import Path


def add_processor(parser: ArgumentParser, default: str | None = None) -> None:
    text = f"the processor (default {default})" if default else "the processor"
    parser.add_argument("-mcpu", "--mcpu", default=default, required=not default, metavar="NAME", help=text)


def add_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--flag", action="append", default=[], help="for the compiler, as in --flag=--verify")


def add_filter(parser: ArgumentParser, subjects: str) -> None:
    text = f"only the {subjects} whose name matches"
    parser.add_argument(
        "--filter", type=lambda regex: re.compile(regex), default="", metavar="REGEX", help=text
    )


def add_compiler(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--compiler", choices=("lanewise", "llc"), default="lanewise", help="default: lanewise"
    )


def add_modules(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a module, or a folder of them")


def add_sample(parser: ArgumentParser, subject: str) -> None:
    parser.add_argument("--sample", type=int, default=1, metavar="K", help=f"only every Kth {subject}")
