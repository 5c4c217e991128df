"""The harness's handle on an engine's own code, which runs confined in a child of its own."""

import sys
from dataclasses import replace
from typing import Any

from harness.execution import protocol, stdio
from harness.execution.orders import HOOK_LIMITS, hooks_order, program_order
from harness.execution.sandbox import Conditions, Environment, Sandbox
from harness.execution.worker import Worker
from harness.loading.text import MAX_FILE_BYTES
from harness.values.errors import HarnessError
from harness.values.model import Engine, Limits, Program


class EngineHooks(Worker):
    """Calls the methods of `child.hooks.Hooks`. A failure there is never a candidate's."""

    def __init__(
        self,
        sandbox: Sandbox,
        engine: Engine,
        *,
        own_python: bool = False,
        limits: Limits = HOOK_LIMITS,
    ) -> None:
        subject = sandbox.part_of(engine, Program(engine.name))
        if own_python:
            subject = replace(subject, environment=Environment(sys.executable))
        super().__init__(sandbox, subject, hooks_order(sandbox, subject, engine, limits))
        self._name, self._engine, self._sandbox = engine.name, engine, sandbox
        self._running_tools: dict[Program, Worker] = {}

    def run(self, tool: Program, **request: Any) -> dict[str, Any]:
        """What a generator or a validator does with a request; see `child.stdio`."""
        if tool not in self._running_tools:
            subject = self._sandbox.part_of(self._engine, tool)
            limits = replace(HOOK_LIMITS, result_bytes=MAX_FILE_BYTES)
            # Never under -O, since validators are made of assertions.
            worker = stdio.worker(
                self._sandbox, self._engine, subject, limits, Conditions(), tool=True
            )
            self._running_tools[tool] = worker
        outcome = self._running_tools[tool].call(protocol.call(request))
        if outcome.failure:
            raise HarnessError(f"{tool.name} of {self._name} failed: {outcome.cause}")
        return dict(outcome.answer)

    def changed_by(self, reference: Program, call: bytes, function: str | None) -> tuple[str, ...]:
        """The arguments that the reference changes in a call of `function`."""
        tool = replace(reference, function=function or reference.function)
        if tool not in self._running_tools:
            sandbox, engine = self._sandbox, self._engine
            subject, limits = sandbox.part_of(engine, tool), sandbox.options.generous(engine.limits)
            order = program_order(sandbox, subject, engine.calling, limits)
            self._running_tools[tool] = Worker(sandbox, subject, order)
        return self._running_tools[tool].call(call).changed

    def close(self, *, patiently: bool = False) -> int:
        for worker in self._running_tools.values():
            worker.close()
        return super().close(patiently=patiently)

    def ask(self, method: str, **arguments: Any) -> Any:
        outcome = self.call(protocol.call([method, arguments]))
        if outcome.failure:
            details = f"\n{outcome.traceback}".rstrip()
            raise HarnessError(
                f"engine {self._name} failed in its own code: {outcome.cause}{details}"
            )
        return outcome.answer
