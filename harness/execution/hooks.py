"""The harness's handle on an engine's own code, which runs confined in a child of its own."""

from typing import Any

from harness.execution import protocol
from harness.execution.jobs import hooks_job
from harness.execution.sandbox import Conditions, Sandbox
from harness.execution.worker import Worker
from harness.values.errors import HarnessError
from harness.values.model import Engine


class EngineHooks(Worker):
    """Calls the methods of `child.hooks.Hooks`. A failure there is never a candidate's."""

    def __init__(self, sandbox: Sandbox, engine: Engine, *, own_python: bool = False) -> None:
        super().__init__(sandbox, hooks_job(engine), Conditions(own_python=own_python))
        self._name = engine.name

    def ask(self, method: str, **arguments: Any) -> Any:
        outcome = self.call(protocol.call([method, arguments]))
        if outcome.failure:
            details = f"\n{outcome.traceback}".rstrip()
            raise HarnessError(
                f"engine {self._name} failed in its own code: {outcome.cause}{details}"
            )
        return outcome.answer
