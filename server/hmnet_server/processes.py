"""Several processes behind one port. They are forked once the models are loaded, and so share their memory."""

import gc
import multiprocessing
import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from hmnet.errors import HmnetError
from hmnet_server.service import Service, log

_CANNOT_START = 3  # an exit status, the same as uvicorn's
_POLL_SECONDS = 0.1
_RESTART_SECONDS = 1  # the least time between two starts in one place
_EXIT_SECONDS = 5  # past the shutdown's timeout, after which a process is killed
_BACKLOG = 2048


def open_listeners(host: str, port: int, count: int) -> list[socket.socket]:
    """Linux spreads connections evenly over sockets that share a port. With one socket, one process takes a burst."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as alone:  # this fails if another server has the port
            address = alone.getsockname()
        listeners = [
            socket.create_server(address, family=family, backlog=_BACKLOG, reuse_port=True) for _ in range(count)
        ]
    except OSError as error:
        raise HmnetError(f"cannot listen on {host}:{port}: {error.strerror}") from None
    for listener in listeners:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listeners


class Supervisor:
    """Keeps a process serving each listener until a signal comes, and then lets all of them drain."""

    def __init__(
        self, service: Service, listeners: list[socket.socket], serve: Callable[[socket.socket], None]
    ) -> None:
        self._service = service
        self._listeners = listeners
        self._serve = serve
        self._processes: dict[int, BaseProcess] = {}  # by their listeners' numbers
        self._started_at = [-float("inf")] * len(listeners)
        self._failed = False

    def run(self) -> None:
        shutdown = self._service.shutdown
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: shutdown.begin())
        gc.freeze()  # a collection would write to every object, and so copy its page
        while self._processes or not shutdown.begun:
            if shutdown.begun:
                self._signal_all()
            else:
                self._start_missing()
            wait([process.sentinel for process in self._processes.values()], _POLL_SECONDS)
            self._remove_ended()
        if self._failed:
            raise HmnetError("a process of the server could not start; the log has the cause")

    def _start_missing(self) -> None:
        """Connections wait in their listener's queue meanwhile."""
        for number, started_at in enumerate(self._started_at):
            if number not in self._processes and time.monotonic() - started_at > _RESTART_SECONDS:
                process = multiprocessing.get_context("fork").Process(target=self._run_forked, args=(number,))
                process.start()
                self._processes[number] = process
                self._started_at[number] = time.monotonic()

    def _signal_all(self) -> None:
        """The signal is sent again and again, because a process that has only just started may miss one."""
        service = self._service
        is_too_late = service.shutdown.has_lasted(service.settings.shutdown_timeout + _EXIT_SECONDS)
        for process in self._processes.values():
            if is_too_late:
                process.kill()
            else:
                process.terminate()

    def _remove_ended(self) -> None:
        shutdown = self._service.shutdown
        for number, process in list(self._processes.items()):
            if process.is_alive():
                continue
            del self._processes[number]
            self._service.usage.forget(number)
            if process.exitcode == _CANNOT_START:
                self._failed = True
                shutdown.begin()
            if shutdown.begun:
                self._listeners[number].close()
            else:
                log.error("a process ended with status %d, and is being replaced", process.exitcode)

    def _run_forked(self, number: int) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # uvicorn raises it again after draining
        for other in self._listeners:
            if other is not self._listeners[number]:
                other.close()
        self._service.usage.process_number = number
        try:
            self._serve(self._listeners[number])
        except Exception as error:
            if error is not self._service.start_failure:
                raise
            log.error("%s", error, exc_info=not isinstance(error, HmnetError))
            sys.exit(_CANNOT_START)


def is_orphan() -> bool:
    """Tell whether this is a forked process whose supervisor has been killed."""
    supervisor = multiprocessing.parent_process()
    return supervisor is not None and supervisor.pid != os.getppid()
