"""Time every command, public Python call, route and page, on a usual task and on a large one.

    MTKIT_TEST_DATA=DIR python benchmarks/interfaces.py [PART]... [--size small|large]

The part `usual` gives the table in docs/speed.md. The table goes to standard output, and progress
with CPU times to standard error. A run of all parts fails if it has missed an interface.
The inputs are made once, and stay in benchmarks/.work/interfaces.
"""

import argparse
import inspect
import sys
import traceback
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import chosen, work_folder
from interfaces_inputs import SCALES, Size, timings
from interfaces_server import client, pages, routes
from interfaces_task import corpora, human, rankings, reports, runs, teams
from interfaces_text import candidates, scoring, start, training
from interfaces_usual import usual
from typer.main import get_command

import mtkit
from mtkit import baselines, metrics
from mtkit.cli.main import app
from mtkit.client import Client
from mtkit.leaderboard import api, cookie, exports, navigation
from mtkit.leaderboard.views import rate

PARTS = (usual, start, scoring, candidates, training)
PARTS += (corpora, teams, runs, rankings, human, reports, pages, routes, client)
LABELS = {"command": "`{}`", "call": "`{}()` in Python", "route": "`{}`", "page": "The page `/{}`"}


def commands(group, *words):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, *words, name)
        else:
            yield " ".join((*words, name))


def interfaces():
    """The kind and name of each interface that the product has."""
    yield from (("command", name) for name in commands(get_command(app)))
    public = [getattr(each, name) for each in (mtkit, metrics, baselines) for name in each.__all__]
    public += [method for name, method in vars(Client).items() if name[0] != "_"]
    for each in map(inspect.unwrap, public):
        if inspect.isfunction(each):
            yield "call", each.__qualname__
    mount = api.routes(Path(), None)
    others = [*cookie.routes(Path()), *rate.routes(Path()), exports.route(Path())]
    for prefix, group in ((mount.path, mount.routes), ("", others)):
        for route in group:
            if "unknown" not in route.param_convertors:
                for method in route.methods - {"HEAD"}:
                    yield "route", f"{method} {prefix}{route.path_format}"
    yield from (("page", address) for address, *_ in navigation._PAGES)


def shown(seconds):
    if seconds < 0.095:
        return f"{1000 * seconds:.0f} ms" if seconds >= 0.001 else "<1 ms"
    return f"{seconds:.{2 if seconds < 1 else 1}f} s"


def print_table():
    print("| Work | Small | Large | Peak MiB, large |")
    print("|---|--:|--:|--:|")
    for (kind, name, note), costs in timings.items():
        cells = [LABELS[kind].format(name) + (note and f", {note}")]
        cells += [shown(costs[size][0]) if size in costs else "" for size in SCALES]
        _, peak = costs.get("large", (None, None))
        print(f"| {' | '.join(cells)} | {f'{peak:,.0f} ' if peak else ''}|")


def main():
    parts = {part.__name__: part for part in PARTS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    parser.add_argument("--size", choices=SCALES)
    arguments = parser.parse_args()
    problems = []
    for name in [arguments.size] if arguments.size else SCALES:
        for part in chosen(parts, arguments.parts):
            try:
                with TemporaryDirectory(dir=work_folder("interfaces")) as scratch:
                    part(Size(name, Path(scratch)))
            except (Exception, SystemExit):  # noqa: BLE001
                traceback.print_exc()
                problems.append(f"Failed: {part.__name__}, {name}")
    print_table()
    if not arguments.parts and (missed := set(interfaces()) - {key[:2] for key in timings}):
        problems.append(f"Not timed: {', '.join(sorted(map(' '.join, missed)))}")
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    main()
