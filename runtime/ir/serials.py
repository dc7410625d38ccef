"""Serial numbers, by which routines that went through the cache are known again in any process."""

from __future__ import annotations

from weakref import WeakKeyDictionary, WeakValueDictionary

from pixloom.runtime.ir.routines import Routine

_serials: WeakKeyDictionary[Routine, str] = WeakKeyDictionary()
_routines: WeakValueDictionary[str, Routine] = WeakValueDictionary()


def serial_of(routine: Routine) -> str | None:
    return _serials.get(routine)


def with_serial(routine: Routine, serial: str) -> Routine:
    """The routine that has this serial number: this one, unless the process has a copy already."""
    _serials[routine] = serial
    return _routines.setdefault(serial, routine)
