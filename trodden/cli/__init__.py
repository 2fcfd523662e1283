"""The command line. Exit status: 0 done, 1 failed, 2 bad usage or input, 3 needs a person."""

import atexit
import gc
import logging
import os
import signal
import sys
from typing import NoReturn

import click

from trodden.cli import demo, doctor, overview, predictor, tasks
from trodden.cli.console.output import print_json, say
from trodden.cli.running import logins, run, schedule, settle, suite, watch
from trodden.cli.servers import hub, mcp, ui
from trodden.cli.sharing import account, crowd, library, publish, scrub
from trodden.cli.teaching import agent, compose, teach
from trodden_runner.result import Failure, Result
from trodden_taskgraph.errors import BadInput, MissingExtra, TroddenError


@click.group(
    cls=overview.GroupedByJob, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="trodden")
def trodden() -> None:
    """Teach a browser task once; it keeps working when the site changes."""


for command in (
    *(demo.demo, teach.record, teach.import_, run.run, settle.settle, *tasks.COMMANDS, *agent.COMMANDS),
    *(*logins.COMMANDS, compose.compose, schedule.schedule, watch.watch, doctor.doctor, ui.ui, predictor.predictor),
    *(suite.test, mcp.mcp),
    *(scrub.scrub, publish.terms, publish.publish, *library.COMMANDS, *crowd.COMMANDS),
    *(account.account, account.team, hub.hub),
):
    trodden.add_command(command)
overview.complete(trodden)


class _TerminalHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record), "yellow")


def _fail(kind: str, message: str, status: int) -> NoReturn:
    say(message, colour="red")
    if "--json" in sys.argv[1:]:
        name = next((word for word in sys.argv[2:] if not word.startswith("-") and "=" not in word), "")
        print_json(Result("failed", name, None, error=Failure(kind, message)).as_dict())
    sys.exit(status)


def main() -> NoReturn:
    # Imports make many objects that last. Searching them for garbage, then and at exit, is a fifth of a short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Libraries' logs are dropped, since they may hold what was typed.
    logging.getLogger().addHandler(logging.NullHandler())
    # A shell starts background jobs with SIGINT ignored, which would make SIGTERM ignored too.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    run_command()


def run_command() -> NoReturn:
    """Runs the command in `sys.argv` and exits with its status. An error becomes a message, not a traceback."""
    log, handler = logging.getLogger("trodden"), _TerminalHandler()
    log.addHandler(handler)
    try:
        status = trodden.main(prog_name="trodden", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = 2
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        _fail("bad-input", error.format_message() + (f"\nSee `{context.command_path} --help`." if context else ""), 2)
    except (click.Abort, KeyboardInterrupt):
        _fail("interrupted", "Interrupted.", run.INTERRUPTED)
    except BadInput as error:
        _fail("bad-input", str(error), 2)
    except MissingExtra as error:
        _fail("missing-extra", str(error), 1)
    except TroddenError as error:
        _fail("error", str(error), 1)
    except OSError as error:
        _fail(
            "error",
            f"{error.filename or 'The system'}: {error.strerror}. Check the path, its permissions and the disk.",
            1,
        )
    except Exception as error:
        if os.environ.get("TRODDEN_TRACEBACK"):
            raise
        _fail(
            "error",
            f"Trodden met a fault of its own ({type(error).__name__}). "
            "Set TRODDEN_TRACEBACK=1 to see where, and please report it.",
            1,
        )
    finally:
        log.removeHandler(handler)
    sys.exit(status or 0)
