"""A seccomp filter against the system calls that namespaces and resource limits do not cover."""

import errno
import struct

# Each call's number on x86-64 and on 64-bit Arm.
_REFUSED_CALLS = {
    # They hold memory that belongs to no process and to no folder.
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "shmget": (29, 194),
    "msgget": (68, 186),
    "semget": (64, 190),
    # The keyring of whoever started Reproof is inherited.
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    # They open much of the kernel, and no experiment needs them.
    "bpf": (321, 280),
    "io_uring_setup": (425, 425),
    "perf_event_open": (298, 241),
    "ptrace": (101, 117),
    "userfaultfd": (323, 282),
}
_SOCKET_CALL = (41, 198)
_MACHINES = ("x86_64", "aarch64")
_ARCHITECTURES = (0xC000003E, 0xC00000B7)
_FIRST_X32_CALL = 0x40000000
# A network namespace confines these. It does not confine the sockets by which a guest reaches its hypervisor.
_SOCKET_FAMILIES = {"AF_UNIX": 1, "AF_INET": 2, "AF_INET6": 10, "AF_NETLINK": 16}

_LOAD, _JUMP_IF_EQUAL, _JUMP_IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_CALL_OFFSET, _ARCHITECTURE_OFFSET, _FIRST_ARGUMENT_OFFSET = 0, 4, 16
_ALLOW, _FAIL_WITH = 0x7FFF0000, 0x00050000


def system_call_filter(machine: str) -> bytes | None:
    """Return the compiled filter for a kind of processor, or None if its calls are not known here."""
    if machine not in _MACHINES:
        return None
    column = _MACHINES.index(machine)
    allow = _instruction(_RETURN, _ALLOW)
    refuse = _instruction(_RETURN, _FAIL_WITH | errno.ENOSYS)

    program = [_instruction(_LOAD, _ARCHITECTURE_OFFSET)]
    program += [_instruction(_JUMP_IF_EQUAL, _ARCHITECTURES[column], skip_if_so=1), refuse]
    program += [_instruction(_LOAD, _CALL_OFFSET)]
    program += [_instruction(_JUMP_IF_AT_LEAST, _FIRST_X32_CALL, skip_if_not=1), refuse]
    for numbers in _REFUSED_CALLS.values():
        program += [_instruction(_JUMP_IF_EQUAL, numbers[column], skip_if_not=1), refuse]
    program += [_instruction(_JUMP_IF_EQUAL, _SOCKET_CALL[column], skip_if_so=1), allow]
    program += [_instruction(_LOAD, _FIRST_ARGUMENT_OFFSET)]
    for family in _SOCKET_FAMILIES.values():
        program += [_instruction(_JUMP_IF_EQUAL, family, skip_if_not=1), allow]
    program += [_instruction(_RETURN, _FAIL_WITH | errno.EAFNOSUPPORT)]
    return b"".join(program)


def _instruction(operation: int, value: int, *, skip_if_so: int = 0, skip_if_not: int = 0) -> bytes:
    return struct.pack("=HBBI", operation, skip_if_so, skip_if_not, value)
