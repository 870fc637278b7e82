"""A file, for its owner alone, and never as something that a browser would run."""

from uuid import UUID

from django.http import HttpResponse
from django.urls import path
from django.utils.http import content_disposition_header

from models_app.assistant import attachments

from .base import Request


def serve(request: Request, attachment_id: UUID) -> HttpResponse:
    file = attachments.owned(request.user, attachment_id)
    mime = file.mime
    headers = {
        "Content-Disposition": content_disposition_header(not mime.startswith("image/"), file.name),
        "Content-Security-Policy": "sandbox; default-src 'none'",
        "Cache-Control": "private, max-age=86400",
    }
    return HttpResponse(file.data, f"{mime}; charset=utf-8" if mime == attachments.TEXT else mime, headers=headers)


urlpatterns = [path("files/<uuid:attachment_id>", serve, name="file")]
