"""The site as seen from its public address."""

from collections.abc import Callable, Iterable
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.http import HttpRequest, HttpResponse

PARTICIPANT_ROUTES = "/s/"


def participant_routes_only(site: WSGIApplication) -> WSGIApplication:
    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ["PATH_INFO"].startswith(PARTICIPANT_ROUTES):
            return site(environ, start_response)
        start_response("404 Not Found", [("Content-Type", "text/plain")])
        return [b"There is nothing at this address. Check that the link is complete."]

    return application


def https_at_the_public_address(
    respond: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    """A proxy ends TLS for the public address, while the same site may be plain HTTP on loopback."""
    public = urlsplit(settings.COMPOSES_PUBLIC_URL)

    def middleware(request: HttpRequest) -> HttpResponse:
        if public.scheme != "https" or request.headers.get("Host") != public.netloc:
            return respond(request)
        request.META["wsgi.url_scheme"] = "https"
        response = respond(request)
        for cookie in response.cookies.values():
            cookie["secure"] = True
        return response

    return middleware
