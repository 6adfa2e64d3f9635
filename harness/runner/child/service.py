"""Answers the worker's requests by driving a backend. It runs in the child, or with --in-process in the worker."""

from __future__ import annotations

import gc
import re
import sys
import traceback
from dataclasses import replace
from functools import lru_cache, partial

from harness.cases.tokens import read_valid_case
from harness.device.arena import Arena
from harness.device.cuda import CudaSpace
from harness.device.hip import HipSpace
from harness.device.kernels.host import share_cores
from harness.device.space import DeviceError, DeviceMemory, DeviceSpace, RunsKernels
from harness.device.transfer import Transfer
from harness.emulator.runtime import claim_runtime_names, take_limit
from harness.errors import UsageError
from harness.libraries.kernel_compiler import device_kernels
from harness.libraries.library_files import mapped_files
from harness.libraries.loaded_code import CodeWatch, changed_files
from harness.libraries.protocol import Declined, LibraryError, SurvivedError, library_call
from harness.libraries.starting import is_unlike_fftw, start_backend
from harness.printable import encodable
from harness.runner.child import messages
from harness.runner.child.examination import examine_child
from harness.runner.child.fast_check import FastCheckedPlan, OnDevice, OnHost
from harness.runner.child.growth import measure_growth
from harness.runner.child.messages import Cause, Done, Refused, Reply, Request
from harness.runner.child.plans import make_plans
from harness.runner.child.plans.base import Plans

_RUNTIME_FILE = re.compile(r"/lib(amdhip64|hiprtc|hsa-runtime64|amd_comgr|cuda|cudart|nvrtc|nvJitLink|OpenCL)\.so")
_read_case = lru_cache(maxsize=4)(read_valid_case)  # Each case is read twice: for `Ask`, and for `Plan`.


def internal_error() -> Refused:
    """Return the reply that blames fftcheck for the exception which is being handled."""
    return Refused(Cause.FFTCHECK, encodable(traceback.format_exc().strip()))


class Service:
    """The state of one child: its backend, its live plans and their buffers. The first request must be `Start`."""

    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        self._space: DeviceSpace | None = None
        self._plans: dict[int, Plans] = {}
        self._code: CodeWatch | None = None
        self._has_executed = False
        self._frozen_module_count = 0

    def answer(self, request: Request) -> list[Reply]:
        """Return the reply to a request. If the backend has loaded more code, a `NewCode` comes before it."""
        reply = self._attempt(request)
        if limit := take_limit():  # The emulator has met one of its limits, so whatever the library did is void.
            reply = Refused(Cause.EMULATOR, limit)
        if not self._code:
            return [reply]

        # A library that loads its parts late mostly does so for its first execution.
        is_first_execution = not self._has_executed and isinstance(request, messages.Execute | messages.FastCheckFirst)
        self._has_executed |= is_first_execution
        files = self._code.new_files(must_look=is_first_execution or isinstance(request, messages.Finish))
        return [messages.NewCode(files), reply] if files else [reply]

    def _attempt(self, request: Request) -> Reply:
        """Serve a request, and turn any exception into a refusal that names its cause."""
        try:
            return self._serve(request) or Done()
        except MemoryError as error:
            return Refused(Cause.MEMORY, encodable(str(error) or "out of memory"))
        except DeviceError as error:
            return Refused(Cause.DEVICE, encodable(str(error)))
        except SurvivedError as error:
            return Refused(Cause.SURVIVED, encodable(str(error)))
        except Declined as reason:
            return Refused(Cause.DECLINED, encodable(str(reason)))
        except (LibraryError, UsageError) as error:
            return self._refusal_by_library(encodable(str(error)))
        except Exception:
            return internal_error()

    def _refusal_by_library(self, message: str) -> Refused:
        """Return the reply for an error of the library, after testing whether the device still works."""
        try:
            if self._space:
                self._space.synchronize()
        except DeviceError as error:  # A fault in any earlier call makes every later one fail.
            return Refused(Cause.DEVICE, f"{message}; the device is lost: {error}")
        return Refused(Cause.LIBRARY, message)

    def _serve(self, request: Request) -> Reply | None:
        """Do what the request asks, and return its reply. None stands for `Done`."""
        match request:
            case messages.Plan(handle, token, starts_scenario):
                if starts_scenario:
                    self._transfer.release(for_good=False)
                self._plans[handle] = make_plans(self._backend, _read_case(token))
                return messages.PlanMade(self._plans[handle].work_bytes)
            case messages.FastCheckFirst():
                self._fast_checked = self._fast_checked_plan(request)
                return self._fast_checked.first()
            case messages.FastCheckAgain():
                return self._fast_checked.again(request)
            case messages.Destroy(handle):
                self._plans.pop(handle).close()
            case messages.Ask(token):
                return self._ask(token)
            case messages.Execute(handle, regions):
                plans = self._plans[handle]
                self._transfer.lend(regions, plans.case.precision.dtype, plans.execute)
            case messages.FetchOutput(start, size):
                assert isinstance(self._fast_checked, OnDevice)
                self._fast_checked.fetch_output(start, size)
            case messages.Upload(regions):
                self._transfer.put(regions)
            case messages.Download(regions):
                self._transfer.fetch(regions)
            case messages.ReleaseBuffers():
                self._transfer.release(for_good=True)
            case messages.MeasureGrowth(handle, regions):
                self._freeze_new_modules()
                case = self._plans[handle].case
                measure = partial(measure_growth, self._backend, case)
                return messages.Growth(self._transfer.lend(regions, case.precision.dtype, measure))
            case messages.AskPlan(handle, method):
                return messages.PlanAnswer(self._plans[handle].ask(method))
            case messages.Start():
                return self._start(request)
            case messages.Finish():
                self._backend.shut_down()
            case messages.Examine():
                return messages.Examined(examine_child(self._space, self._kernels))
            case messages.ListRuntimeFiles():
                paths = {encodable(path) for *_, path in mapped_files() if _RUNTIME_FILE.search(path)}
                return messages.RuntimeFiles(sorted(paths))
            case messages.CompareCode(recorded):
                return messages.CodeChanges(list(changed_files(recorded)))
        return None

    def _start(self, request: messages.Start) -> messages.Started:
        self._code = CodeWatch() if request.watches_code else None
        name, options, library = request.backend, request.options, request.library
        claim_runtime_names()
        share_cores(request.workers)
        with library_call():
            self._backend, identity = start_backend(name, options, library, request.emulated)
        self._space = self._backend.memory_space
        self._freeze_new_modules()

        memory = self._device_memory()
        # Guard pages watch both ends of an allocation, so a buffer must not lie in a larger block that is used again.
        has_guard_pages = request.is_launched or (request.emulated and bool(memory and memory.is_hosts))
        reuses = isinstance(self._space, RunsKernels) and not has_guard_pages
        self._transfer = Transfer(self._arena, self._space, reuses)
        self._kernels, why_not = device_kernels(self._space, request.emulated)
        identity = replace(identity, has_device_kernels=bool(self._kernels), why_no_device_kernels=encodable(why_not))
        return messages.Started(identity, self._backend.may_decline, memory, is_unlike_fftw(name, options))

    def _freeze_new_modules(self) -> None:
        """Tell the garbage collector not to search the modules that have been imported so far.

        Each reading of a leak case collects garbage. Searching PyTorch's modules takes 50 ms, and 400 ms once
        `torch.compile` has imported its own.

        `gc.freeze` applies to every object, and a frozen object is never collected. So it is called only if the number
        of modules has changed.
        """
        if len(sys.modules) != self._frozen_module_count:
            self._frozen_module_count = len(sys.modules)
            gc.freeze()

    def _device_memory(self) -> DeviceMemory | None:
        if isinstance(self._space, CudaSpace | HipSpace):
            return DeviceMemory(self._space.free_bytes(), self._space.shares_host_memory())
        # OpenCL does not tell what is free.
        return DeviceMemory(int(self._space.total_bytes()), is_hosts=False) if self._space else None

    def _ask(self, token: str) -> messages.Answer:
        case = _read_case(token)
        reason = self._backend.why_unsupported(case)
        return messages.Answer(encodable(str(reason)) if reason else None)

    def _fast_checked_plan(self, request: messages.FastCheckFirst) -> FastCheckedPlan:
        plans = self._plans[request.handle]
        if self._kernels and self._space:
            return OnDevice(request, self._transfer, self._arena, plans, self._kernels, self._space)
        return OnHost(request, self._transfer, self._arena, plans)
