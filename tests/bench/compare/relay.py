"""Counts the bytes that a server sends, headers and framing included, by standing between it and the client."""

import asyncio
from contextlib import asynccontextmanager, suppress


class Relay:
    url = ""
    received = 0

    async def settled(self):
        """The count, once nothing has arrived for a second."""
        before = None
        while before != self.received:
            before = self.received
            await asyncio.sleep(1)
        return self.received


@asynccontextmanager
async def counting(product):
    relay = Relay()

    async def copy(reader, writer, counted):
        with suppress(ConnectionError):
            while (data := await reader.read(2**16)) and not writer.is_closing():
                relay.received += counted * len(data)
                writer.write(data)
        writer.close()

    async def connection(from_client, to_client):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", product.port)
        await asyncio.gather(copy(from_client, to_server, False), copy(from_server, to_client, True))

    server = await asyncio.start_server(connection, "127.0.0.1", 0)
    relay.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    try:
        yield relay
    finally:
        server.close()
