"""The `netgames` command. Each subcommand imports what it needs when it runs."""

import sys
from collections.abc import Sequence
from pathlib import Path

from cyclopts import App, Parameter

from netgames.cli.benchmark import benchmark, report
from netgames.cli.listing import listing
from netgames.cli.play import play
from netgames.cli.reproduce import reproduce
from netgames.cli.solve import solve
from netgames.cli.train import train
from netgames.cli.verify import verify
from netgames.errors import NetgamesError

app = App(
    name="netgames",
    help="Learning in games and wireless networks.",
    default_parameter=Parameter(negative=()),
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)
for command in (benchmark, play, report, reproduce, solve, train, verify):
    app.command(command)
app.command(listing, name="list")


def main(arguments: Sequence[str] | None = None) -> int:
    # Last, so that "module:Class" finds the user's files and they hide no installed package.
    sys.path.append(str(Path.cwd()))
    try:
        app(arguments)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        return 0
    except (NetgamesError, OSError) as error:
        print(f"netgames: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("netgames: interrupted.", file=sys.stderr)
        return 130
    return 0
