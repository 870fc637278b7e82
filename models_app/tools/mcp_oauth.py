"""Put the MCP SDK's OAuth client to work on a person's stored sign-in.

The SDK is slow to import, so import this module only where a session is opened.
"""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, suppress
from functools import partial
from typing import NoReturn
from weakref import WeakValueDictionary

import aiohttp
import httpx2
from mcp.client.auth import OAuthClientProvider, OAuthFlowError
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientInformationFull, OAuthClientMetadata, OAuthToken

from models_app.core import background, encryption
from models_app.models import ToolServer
from models_app.providers.transport import ssl_context

from . import sign_ins

# A refresh token may be good for one use only, so a person's sessions with a server take turns to refresh.
_refresh_locks: WeakValueDictionary[tuple[int, int], asyncio.Lock] = WeakValueDictionary()


class Storage:
    """The SDK's view of one sign-in's tokens and client registration."""

    def __init__(self, user_id: int, server: ToolServer) -> None:
        self.user_id = user_id
        self.server = server
        self.row = sign_ins.of(user_id, server)
        self.sealed_tokens = ""  # These are the tokens as they were last read or written.

    async def read(self, field: str) -> str:
        return await background.in_thread(self.row.values_list(field, flat=True).first) or ""

    async def get_tokens(self) -> OAuthToken | None:
        self.sealed_tokens = await self.read("sealed_tokens")
        stored = encryption.unseal(self.sealed_tokens)
        return OAuthToken.model_validate_json(stored) if stored else None

    async def set_tokens(self, tokens: OAuthToken) -> None:
        self.sealed_tokens = encryption.seal(tokens.model_dump_json())
        await background.in_thread(lambda: self.row.update(sealed_tokens=self.sealed_tokens))

    async def get_client_info(self) -> OAuthClientInformationFull | None:
        stored = encryption.unseal(await self.read("sealed_client"))
        return OAuthClientInformationFull.model_validate_json(stored) if stored else None

    async def set_client_info(self, client_info: OAuthClientInformationFull) -> None:
        sealed = encryption.seal(client_info.model_dump_json())
        await background.in_thread(lambda: self.row.update(sealed_client=sealed))

    async def expire(self, *unused: object) -> NoReturn:
        """Forget the tokens that the server has refused, unless another process has renewed them meanwhile."""
        await background.in_thread(lambda: self.row.filter(sealed_tokens=self.sealed_tokens).update(sealed_tokens=""))
        sign_ins.announce(self.user_id)
        raise OAuthFlowError("the sign-in has ended")


async def _all_scopes(scopes: list[str]) -> list[str]:
    return scopes


async def new_sign_in(
    storage: Storage,
    redirect_uri: str,
    secrets: dict[str, str],
    on_redirect: Callable[[str], Awaitable[None]],
    wait_for_callback: Callable[[], Awaitable[dict[str, str]]],
) -> aiohttp.ClientMiddlewareType:
    """Return the authentication that sends a person to sign in. It registers a client, unless the secrets name one."""
    metadata = OAuthClientMetadata.model_validate({"client_name": "capsite", "redirect_uris": [redirect_uri]})
    if client_id := secrets.get("OAUTH_CLIENT_ID"):
        secret = secrets.get("OAUTH_CLIENT_SECRET")
        client = {"client_id": client_id, "client_secret": secret}
        client["token_endpoint_auth_method"] = "client_secret_post" if secret else "none"
        await storage.set_client_info(OAuthClientInformationFull.model_validate(metadata.model_dump() | client))

    async def callback() -> AuthorizationCodeResult:
        return AuthorizationCodeResult.model_validate(await wait_for_callback())

    url = storage.server.url
    provider = OAuthClientProvider(url, metadata, storage, on_redirect, callback, select_scopes=_all_scopes)
    return partial(_authenticate, provider)


def stored_sign_in(user_id: int, server: ToolServer) -> aiohttp.ClientMiddlewareType:
    """Return the authentication of a person who has signed in."""
    return partial(_authenticate, SignedIn(user_id, server))


async def _authenticate(
    auth: httpx2.Auth, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """Send a request under the SDK's OAuth flow. Only a refused POST leads to a refresh or a sign-in.

    The flow is written for httpx2. It sees a stand-in for the request, and makes its other requests with httpx2.
    """
    stand_in = httpx2.Request(request.method, str(request.url), headers=list(request.headers.items()))
    async with aclosing(auth.async_auth_flow(stand_in)) as flow:
        outgoing = await anext(flow)
        while True:
            if outgoing is stand_in:
                if token := stand_in.headers.get("Authorization"):
                    request.headers["Authorization"] = token
                response = await send(request)
                if request.method != "POST" or response.status not in (401, 403):
                    return response
                response.release()
                answer = httpx2.Response(response.status, headers=response.raw_headers, request=stand_in)
            else:
                async with httpx2.AsyncClient(verify=ssl_context(), timeout=None) as http:
                    answer = await http.send(outgoing)
            try:
                outgoing = await flow.asend(answer)
            except StopAsyncIteration:
                return response


class SignedIn(httpx2.Auth):
    """Send a person's stored token, and have the SDK refresh it when the server refuses it.

    The SDK's client reads its storage only once, but sessions share a sign-in. So each refresh gets a new client.
    """

    def __init__(self, user_id: int, server: ToolServer) -> None:
        self.user_id = user_id
        self.server = server
        self.lock = _refresh_locks.setdefault((user_id, server.pk), asyncio.Lock())

    async def async_auth_flow(self, request: httpx2.Request) -> AsyncGenerator[httpx2.Request, httpx2.Response]:
        storage = Storage(self.user_id, self.server)
        tokens = await storage.get_tokens()
        if tokens is None:
            raise OAuthFlowError("not signed in")
        request.headers["Authorization"] = f"Bearer {tokens.access_token}"
        response = yield request
        if response.status_code != 401:
            return
        client = await storage.get_client_info() or await storage.expire()
        metadata = OAuthClientMetadata(client_name="capsite", redirect_uris=client.redirect_uris)
        # Where the SDK would ask the person to sign in again, the sign-in expires instead.
        provider = OAuthClientProvider(
            self.server.url, metadata, storage, storage.expire, storage.expire, select_scopes=_all_scopes
        )
        async with self.lock, aclosing(provider.async_auth_flow(request)) as flow:
            with suppress(StopAsyncIteration):
                outgoing = await anext(flow)
                while True:
                    response = yield outgoing
                    is_outage = response.is_server_error or response.status_code == 429
                    if outgoing is not request and is_outage:  # An outage ends no sign-in.
                        raise OAuthFlowError(f"the sign-in service answered HTTP {response.status_code}")
                    outgoing = await flow.asend(response)
