"""A stand-in for the providers' HTTP client that sends through requests, which `responses` can stub."""

import asyncio

import requests

from models_app.wire.errors import Code, ModelError


class Response:
    def __init__(self, reply):
        self.status, self.headers, self.content = reply.status_code, reply.headers, reply.content

    async def chunks(self):
        yield self.content

    def close(self):
        pass


class RequestsClient:
    """For stubbed calls only, as it does not stream."""

    async def send(self, url, headers, body):
        data = b"".join([chunk async for chunk in body]) if body else None
        options = {"headers": headers, "data": data, "allow_redirects": False}
        try:
            return Response(await asyncio.to_thread(requests.request, "POST" if body else "GET", url, **options))
        except requests.ConnectionError as error:
            raise ModelError(Code.UNREACHABLE, str(error)) from error
