"""Is this fix really right? Reproduce failures, verify fixes and check releases.

The names below are the public API. Each is imported when first used, which keeps start-up short.
"""

import importlib
from typing import TYPE_CHECKING, Any

from harness.version import __version__

_HOMES = {
    "jobs.audit": "audit",
    "jobs.browse": "list_targets load run",
    "jobs.check": "check",
    "jobs.compare.job": "compare",
    "jobs.importing": "import_cases",
    "jobs.init.scaffold": "init",
    "jobs.publishing.export": "export",
    "jobs.publishing.site": "write_site",
    "jobs.replay": "diff replay",
    "jobs.reproduce": "reproduce",
    "jobs.review.job": "review",
    "jobs.split": "find_leaks split",
    "jobs.sums": "check_sums write_sums",
    "presenting.html_report": "write_html",
    "presenting.junit": "write_junit",
    "values.changes": "Change Changes Example Unchecked",
    "values.errors": "HarnessError InputError",
    "values.options": "Options",
    "values.report": "Report",
    "values.results": "Counterexample Observation Result",
    "values.reviews": "Behaviour PatchResult Review",
}
_MODULES = {name: module for module, names in _HOMES.items() for name in names.split()}
__all__ = ["__version__"]
__all__ += list(_MODULES)

if TYPE_CHECKING:
    from harness.jobs.audit import audit as audit
    from harness.jobs.browse import list_targets as list_targets
    from harness.jobs.browse import load as load
    from harness.jobs.browse import run as run
    from harness.jobs.check import check as check
    from harness.jobs.compare.job import compare as compare
    from harness.jobs.importing import import_cases as import_cases
    from harness.jobs.init.scaffold import init as init
    from harness.jobs.publishing.export import export as export
    from harness.jobs.publishing.site import write_site as write_site
    from harness.jobs.replay import diff as diff
    from harness.jobs.replay import replay as replay
    from harness.jobs.reproduce import reproduce as reproduce
    from harness.jobs.review.job import review as review
    from harness.jobs.split import find_leaks as find_leaks
    from harness.jobs.split import split as split
    from harness.jobs.sums import check_sums as check_sums
    from harness.jobs.sums import write_sums as write_sums
    from harness.presenting.html_report import write_html as write_html
    from harness.presenting.junit import write_junit as write_junit
    from harness.values.changes import Change as Change
    from harness.values.changes import Changes as Changes
    from harness.values.changes import Example as Example
    from harness.values.changes import Unchecked as Unchecked
    from harness.values.errors import HarnessError as HarnessError
    from harness.values.errors import InputError as InputError
    from harness.values.options import Options as Options
    from harness.values.report import Report as Report
    from harness.values.results import Counterexample as Counterexample
    from harness.values.results import Observation as Observation
    from harness.values.results import Result as Result
    from harness.values.reviews import Behaviour as Behaviour
    from harness.values.reviews import PatchResult as PatchResult
    from harness.values.reviews import Review as Review


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'harness' has no attribute {name!r}")
    return getattr(importlib.import_module(f"harness.{_MODULES[name]}"), name)
