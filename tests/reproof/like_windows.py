"""Run the `reproof` command with Reproof's own modules seeing what Windows has, and no more.

The standard library and other packages still see this system, on which they have to run.
"""

import builtins
import os
import re
import signal
import sys
import types
import warnings

OWN_PACKAGES = ("reproof", "reviews", "workspaces")
UNIX_MODULES = ("fcntl", "grp", "posix", "pty", "pwd", "readline", "resource", "syslog", "termios", "tty")
UNIX_NAMES = re.compile(
    r"fork.*|register_at_fork|[gs]ete?[ug]id|[gs]et(sid|pgid|pgrp|priority)|killpg|nice|uname|sysconf|mkfifo"
    r"|sched_.*|getloadavg|f?statvfs|p(read|write)|wait[34]?|[fl]?chown|fchmod|fdatasync|openpty|posix_.*"
    r"|O_(NOFOLLOW|NONBLOCK|DIRECTORY|CLOEXEC|SYNC)|WNOHANG"
    r"|SIG(KILL|HUP|ALRM|PIPE|CHLD|QUIT|STOP|USR.|XFSZ|XCPU)|alarm|setitimer|pthread_.*"
)
real_import = builtins.__import__


class WithoutUnix(types.ModuleType):
    def __getattr__(self, name):
        if UNIX_NAMES.fullmatch(name):
            raise AttributeError(f"Windows has no {self.__name__}.{name}")
        return getattr(sys.modules[self.__name__], name)


DISGUISED = {module.__name__: WithoutUnix(module.__name__) for module in (os, signal, sys)}
DISGUISED["sys"].platform = "win32"


def import_as_on_windows(name, globals=None, locals=None, fromlist=(), level=0):
    if (globals or {}).get("__name__", "").partition(".")[0] in OWN_PACKAGES:
        if name in UNIX_MODULES:
            raise ModuleNotFoundError(f"Windows has no {name}")
        if name in DISGUISED:
            return DISGUISED[name]
    return real_import(name, globals, locals, fromlist, level)


if __name__ == "__main__":
    builtins.__import__ = import_as_on_windows
    # With `-X warn_default_encoding`: there, text that is opened without an encoding is read as Windows-1252.
    warnings.filterwarnings("error", category=EncodingWarning, module="|".join(OWN_PACKAGES))
    from reproof.cli import main

    main()
