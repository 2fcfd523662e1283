"""The file that a step downloads."""

from trodden_runner.replay.downloads import WantedFile
from trodden_runner.replay.runtime import Runtime
from trodden_runner.replay.state import StepState
from trodden_runner.result import Download
from trodden_taskgraph.format.base import names_in


def wanted_file(runtime: Runtime, state: StepState) -> WantedFile:
    step, values = state.step, state.run.values
    of_log_in = {name for one in runtime.log_ins for name in one.own_values}
    parameters = {one.name for one in runtime.job.version.parameters}
    names = names_in((step.target, step.action)) or parameters - of_log_in | state.queued.items.keys()
    picks = {name: values[name] for name in names & values.keys()}
    # Another account, or another installation, has other files under the same numbers.
    account = {name: values[name] for name in of_log_in & values.keys()} | runtime.job.site.origins
    return WantedFile(picks and picks | account, state.queued.index, runtime.file_labels(values), step.file_type)


def keep_download(state: StepState, download: Download) -> StepState:
    assert state.step.download
    return state.with_outputs({state.step.download: download.path}).with_learned(downloads=(download,))
