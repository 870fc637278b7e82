"""The site: settings, URLs, the ASGI application, the command and the SDK."""
