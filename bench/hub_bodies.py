"""Measures how quickly, and with how much memory, a hub refuses hostile bodies and takes the largest honest ones.

usage: python -m bench.hub_bodies

Each body goes to a hub process that was just started, on SQLite. Memory is the growth of that process's peak
resident size, so this runs only on Linux. The exit status is 1 if a refusal took a second or more.
"""

import re
import sys
import tempfile
import time
from pathlib import Path

import httpx2

from tests.bodies import HONEST, HOSTILE, PUBLISHED, encoded
from tests.hubs import HubProcess, publication

MOST_SECONDS = 1


def peak_megabytes(pid: int) -> float:
    return int(re.findall(r"^VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text(), re.M)[0]) / 1024


def measure(name: str, path: str, body: bytes, hub: HubProcess, token: str) -> tuple[int, float]:
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}
    with hub, httpx2.Client(base_url=hub.url, headers=headers, timeout=300) as client:
        for task in PUBLISHED:
            client.post("/api/v1/tasks", json=task).raise_for_status()
        # A process imports its detectors of personal data at their first use, which takes about a second, once.
        client.post("/api/v1/tasks", json=publication(description="ada@example.org"))
        client.get("/log-in").raise_for_status()
        before, began = peak_megabytes(hub.process.pid), time.perf_counter()
        response = client.post(path, content=body)
        seconds, grown = time.perf_counter() - began, peak_megabytes(hub.process.pid) - before
    sizes = f"{len(body) / 1e6:5.1f} MB in, {len(response.content):6,} B out"
    print(f"{name:32} {sizes}  {response.status_code}  {seconds:6.2f} s  +{grown:4.0f} MB", flush=True)
    return 422 if b'"refused"' in response.content else response.status_code, seconds


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        hub = HubProcess(Path(folder))
        hub.env["TRODDEN_EMBEDDINGS"] = "off"
        token = hub.operator("add-user", "ada").strip()
        hostile = [measure(name, path, encoded(make()), hub, token) for name, (path, make) in HOSTILE.items()]
        honest = [measure(name, path, encoded(make()), hub, token) for name, (path, make) in HONEST.items()]
    quick = sum(400 <= status < 500 and seconds < MOST_SECONDS for status, seconds in hostile)
    taken = sum(status < 300 for status, _ in honest)
    print(f"{quick} of {len(hostile)} hostile bodies refused within a second; {taken} of {len(honest)} honest taken")
    return int(quick < len(hostile) or taken < len(honest))


if __name__ == "__main__":
    sys.exit(main())
