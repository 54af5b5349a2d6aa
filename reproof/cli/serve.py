"""`reproof serve`: answer requests with waitress. The command has started the job runner already."""

from django.core.handlers.wsgi import WSGIHandler
from waitress.server import BaseWSGIServer, MultiSocketServer, create_server

from reproof import home, refusals, safety
from reproof.cli.login import sign_in_link
from reproof.cli.terminal import fail, say, warn
from reproof.demo.challenge import load_demo
from reproof.reruns.local import supervise_local_runner
from reproof.warming import warm_up
from reviews.people import memberships
from reviews.reports import issuing, signing_keys
from reviews.reports.pdf import typesetting
from workspaces.files.limits import Limits

_THREADS = 8
_FORM_OVERHEAD_BYTES = 1_000_000  # what a request may hold beside the largest upload
_MAX_ANSWER_BYTES_IN_MEMORY = 64_000_000  # a larger one waits in a temporary file, which a full disk refuses


def serve_site(host: str, port: int, *, demo: bool) -> None:
    """Serve until the process is stopped, unless the settings are unsafe on this host."""
    if problems := safety.unsafe_settings(host):
        fail(*problems)
    from reproof.wsgi import application  # noqa: PLC0415 - on unsafe settings it raises, with a traceback

    owner = memberships.site_owner()
    issuing.site_keyring().site_key()  # which makes the key on the first start
    if demo:
        load_demo(owner)
    warm_up()
    server = _listen(application, host, port)

    actual_port = getattr(server, "effective_port", port)
    own_address = f"http://{_host_for_links(host)}:{actual_port}"
    home.remember_address(own_address)
    say(f"Reproof is running at {home.site_url()}/ with its data in {home.data_folder()}")
    if demo or owner.last_login is None:
        say(f"Sign in with this link, which works once: {sign_in_link(owner)}", bold=True)
    else:
        say("For a new sign-in link, run: reproof login")
    warn(*_start_up_warnings())
    # On another interface than loopback, the site answers only to its public name.
    is_on_loopback = safety.is_loopback(_host_for_links(host))
    with supervise_local_runner(own_address if is_on_loopback else home.site_url()):
        server.run()


def _listen(application: WSGIHandler, host: str, port: int) -> BaseWSGIServer | MultiSocketServer:
    """Return a server that has bound its port, or exit with a message."""
    refusals.install_site_refusals()
    max_body_bytes = Limits.from_environment().upload_bytes + _FORM_OVERHEAD_BYTES
    try:
        return create_server(
            application,
            host=host,
            port=port,
            threads=_THREADS,
            max_request_body_size=max_body_bytes,
            outbuf_overflow=_MAX_ANSWER_BYTES_IN_MEMORY,
            clear_untrusted_proxy_headers=False,  # REPROOF_PROXIES says how far to trust them
        )
    except (OSError, ValueError) as error:
        fail(f"Cannot listen on {host}, port {port} ({error}). Choose another with --port.")


def _host_for_links(host: str) -> str:
    """Return the host by which a browser on this computer reaches a server that listens on `host`."""
    if host in ("0.0.0.0", "::"):
        return "127.0.0.1"
    is_ipv6 = ":" in host
    return f"[{host}]" if is_ipv6 else host


def _start_up_warnings() -> list[str]:
    warnings = []
    if problem := typesetting.describe_missing_library():
        warnings.append(problem)
    warnings += safety.risky_settings()
    for key in signing_keys.missing_keys():
        warnings.append(f"The signing key {key[:16]}… is not in {home.keys_folder()}.")
    return warnings
