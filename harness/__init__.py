"""Is this fix really right? Reproduce failures, verify fixes and check releases.

The names below are the public API. Each is imported when first used, which keeps start-up short.
"""

import importlib
from typing import TYPE_CHECKING, Any

from harness.version import __version__

if TYPE_CHECKING:
    from harness.api import check as check
    from harness.api import list_targets as list_targets
    from harness.api import load as load
    from harness.api import reproduce as reproduce
    from harness.api import run as run
    from harness.auditing import audit as audit
    from harness.importing import import_cases as import_cases
    from harness.judging.report import Report as Report
    from harness.judging.split import find_leaks as find_leaks
    from harness.judging.split import split as split
    from harness.presenting.export import export as export
    from harness.presenting.html_report import write_html as write_html
    from harness.presenting.junit import write_junit as write_junit
    from harness.presenting.site import write_site as write_site
    from harness.replaying import diff as diff
    from harness.replaying import replay as replay
    from harness.starter.scaffold import init as init
    from harness.sums import check_sums as check_sums
    from harness.sums import write_sums as write_sums
    from harness.values.errors import HarnessError as HarnessError
    from harness.values.errors import InputError as InputError
    from harness.values.options import Options as Options
    from harness.values.results import Counterexample as Counterexample
    from harness.values.results import Observation as Observation
    from harness.values.results import Result as Result

_HOMES = {
    "check": "api",
    "list_targets": "api",
    "load": "api",
    "reproduce": "api",
    "run": "api",
    "import_cases": "importing",
    "audit": "auditing",
    "replay": "replaying",
    "diff": "replaying",
    "Report": "judging.report",
    "find_leaks": "judging.split",
    "split": "judging.split",
    "export": "presenting.export",
    "write_html": "presenting.html_report",
    "write_junit": "presenting.junit",
    "write_site": "presenting.site",
    "init": "starter.scaffold",
    "check_sums": "sums",
    "write_sums": "sums",
    "HarnessError": "values.errors",
    "InputError": "values.errors",
    "Options": "values.options",
    "Counterexample": "values.results",
    "Observation": "values.results",
    "Result": "values.results",
}
__all__ = ["__version__"]
__all__ += list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'harness' has no attribute {name!r}")
    return getattr(importlib.import_module(f"harness.{_HOMES[name]}"), name)
