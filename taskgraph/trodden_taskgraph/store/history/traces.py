"""The pictures and videos of the latest runs. Their secrets are painted over."""

import shutil
from pathlib import Path

SCREENSHOTS_KEPT = 100
TRACES_KEPT = 30
STOP, VIDEO = "stop.png", "video.mp4"


class Traces:
    """Keeps a limited number of files. Run ids begin with their time, so the oldest files sort first."""

    def __init__(self, home: Path) -> None:
        self._stops, self._traces = home / "screenshots", home / "traces"

    def keep_stop(self, run_id: str, image: bytes) -> Path:
        path = self._stops / f"{run_id}.png"
        path.write_bytes(image)
        for old in sorted(self._stops.glob("*.png"))[:-SCREENSHOTS_KEPT]:
            old.unlink(missing_ok=True)
        return path

    def _folder(self, run_id: str) -> Path:
        if not (folder := self._traces / run_id).exists():
            for old in sorted(self._traces.iterdir())[: 1 - TRACES_KEPT]:
                shutil.rmtree(old, ignore_errors=True)
            folder.mkdir(mode=0o700)
        return folder

    def keep_step(self, run_id: str, number: int, image: bytes) -> None:
        (self._folder(run_id) / f"{number}.png").write_bytes(image)

    def keep_video(self, run_id: str, video: Path) -> None:
        """Copies the video, since the next run may be recorded under the same name."""
        shutil.copyfile(video, self._folder(run_id) / VIDEO)

    def of(self, run_id: str) -> dict[str, Path]:
        """Returns a run's files by name: STOP, VIDEO, or a step's number and '.png'."""
        files = {path.name: path for path in (self._traces / run_id).glob("*")}
        return files | {STOP: stop} if (stop := self._stops / f"{run_id}.png").exists() else files

    def delete(self, run_id: str) -> None:
        (self._stops / f"{run_id}.png").unlink(missing_ok=True)
        shutil.rmtree(self._traces / run_id, ignore_errors=True)
