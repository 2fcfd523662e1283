"""`trodden doctor`."""

import asyncio
from dataclasses import asdict

import click

from trodden.cli.console.output import one_line, print_json, show


async def _examine(quietly: bool) -> list[dict[str, str]]:
    from trodden_runner import doctor

    findings = []
    async for one in doctor.examine():
        findings.append(asdict(one))
        if not quietly:
            show(f"{one.state:<6}{one.about:<16}{one_line(one.text)}", bold=one.state == "fault")
    return findings


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print the findings as one JSON object.")
def doctor(as_json: bool) -> int:
    """Check the settings, the extras, the browser, secrets, the model, the hub and schedules. Exit 1 on a fault."""
    findings = asyncio.run(_examine(as_json))
    faulty = any(one["state"] == "fault" for one in findings)
    if as_json:
        print_json({"status": "failed" if faulty else "done", "findings": findings})
    return int(faulty)
