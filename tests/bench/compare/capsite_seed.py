"""Fills capsite's database. It runs in the installation's environment, and its argument names the function."""

import json
import sys

import django


def add_providers(urls, key):
    from models_app.core.encryption import seal
    from models_app.models import Provider
    from models_app.providers.editing import save_provider

    for name, url in urls.items():
        save_provider(Provider(id=name, preset="custom", base_url=url, sealed_key=seal(key)), {})


def set_tool_server(url):
    """The first user always allows its tool `tide`."""
    from models_app.models import ToolServer, User

    ToolServer.objects.all().delete()
    if url:
        server, user = ToolServer.objects.create(name="harbour", url=url), User.objects.get(username="user0")
        user.allowed_tools.create(tool_key=f"{server.identity}/harbour__tide", tool="harbour__tide")


def add_conversation(user, messages, model):
    from models_app.models import Route

    conversation, last = user.conversations.create(title="Tides"), None
    for role, text in messages:
        route = Route("main", model).dump() if role == "assistant" else None
        last = conversation.messages.create(parent=last, role=role, parts=[{"type": "text", "text": text}], route=route)
    conversation.leaf_id = last.pk
    conversation.save()
    return str(conversation.id)


def signed_in(user):
    from django.conf import settings
    from django.test import Client

    browser, csrf = Client(), "x" * 32
    browser.force_login(user)
    cookies = {name: cookie.value for name, cookie in browser.cookies.items()}
    return {"cookies": cookies | {settings.CSRF_COOKIE_NAME: csrf}, "csrf": csrf}


def set_up(providers, key, users, conversations, model):
    from django.core.management import call_command

    from models_app.models import User

    call_command("migrate", verbosity=0)
    add_providers(providers, key)
    people = [User.objects.create(username=f"user{number}", is_superuser=not number) for number in range(users)]
    return list(map(signed_in, people)), [add_conversation(people[0], messages, model) for messages in conversations]


if __name__ == "__main__":
    django.setup()
    function = {"set_up": set_up, "set_tool_server": set_tool_server}[sys.argv[1]]
    print(json.dumps(function(**json.load(sys.stdin))))
