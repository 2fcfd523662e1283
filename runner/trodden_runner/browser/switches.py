"""Chromium's command line."""

import shlex
from collections.abc import Sequence

from trodden_runner.browser.resends import HTTP_1_ONLY, prevents_resends
from trodden_taskgraph import settings
from trodden_taskgraph.errors import BadInput

DISABLE = "--disable-features="
# Chromium heeds only the last such switch, so Playwright's own list is repeated. A test holds the two together.
PLAYWRIGHTS = (
    "AimEnabled", "AvoidCorsURLLoaderRestartOnRedirect", "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose", "HttpsFirstBalancedModeAutoEnable", "HttpsUpgrades", "LensOverlay", "MediaRouter",
    "NetworkTimeServiceQuerying", "OptimizationHints", "PaintHolding", "PreconnectToSearch",
    "SuppressFullscreenFromUnfocusedView", "TcpPortRandomizationWin", "ThirdPartyStoragePartitioning",
    "msEdgeUpdateLaunchServicesPreferredVersion", "msForceBrowserSignIn",
)  # fmt: skip
# The address bar's pop-ups are web pages, which every new window loads: over half of what a window costs.
# A spare renderer is started for every window, and a task seldom needs it.
COSTLY = ("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "SpareRendererForSitePerProcess")


def users_own() -> list[str]:
    try:
        return shlex.split(settings.get("browser_args"))
    except ValueError as error:
        raise BadInput(f"TRODDEN_BROWSER_ARGS cannot be split into arguments: {error}. Mend its quoting.") from None


def switches(more: Sequence[str] = ()) -> list[str]:
    given = [*(HTTP_1_ONLY if prevents_resends() else ()), *users_own(), *more]
    disabled = [*PLAYWRIGHTS, *COSTLY, *(one.removeprefix(DISABLE) for one in given if one.startswith(DISABLE))]
    return [DISABLE + ",".join(disabled), *(one for one in given if not one.startswith(DISABLE))]
