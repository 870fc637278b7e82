"""Discovery, the matrix and the picker with many models: python -m tests.bench.matrix [COUNT]"""

import os
import sys
import tempfile
import time


def best(work):
    """CPU milliseconds, the best of seven."""
    times = []
    for _ in range(7):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times) * 1000


def entry(number):
    return {
        "id": f"maker-{number % 40}/model-{number // 2}",
        "name": f"Model {number}",
        "context_length": 1000 * (number % 90 + 8),
        "architecture": {"input_modalities": ["text", "image"][: 1 + number % 2], "output_modalities": ["text"]},
        "top_provider": {"max_completion_tokens": 64000},
        "supported_parameters": ["max_tokens", "reasoning", "temperature", "tools"],
        "reasoning": {"supported_efforts": ["low", "medium", "high"][: number % 4]},
        "pricing": {"prompt": f"{number + 1}e-8", "completion": f"{number + 1}e-7", "input_cache_read": "2e-8"},
    }


def main(count):
    import asyncio

    from django.test import Client

    from models_app import lifecycle
    from models_app.models import Conversation, Provider, User
    from models_app.providers import discovery
    from tests.fakes.provider import FakeProvider

    lifecycle.prepare()
    lifecycle.collect_static()
    fake = FakeProvider()
    fake.models = [entry(number) for number in range(count)]
    provider = Provider.objects.create(id="hub", preset="openrouter", base_url=fake.url)

    async def discover():
        async with lifecycle.calling_models():
            assert await discovery.discover(provider) == count

    print(f"discovery of {count}, stored: {best(lambda: asyncio.run(discover())):.0f} ms")
    user, client = User.objects.create_user("ada"), Client(headers={"host": "localhost"})
    client.force_login(user)
    for name, path in [("matrix", "/matrix"), ("picker", f"/c/{Conversation.objects.create(user=user).id}/picker")]:
        page = client.get(path).text
        assert "model-7" in page or "model-0" in page
        print(f"{name}: {best(lambda path=path: client.get(path)):.0f} ms, {len(page) // 1000} kB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.pop("DATABASE_URL", None)
        os.environ |= {"CAPSITE_HOME": home, "DJANGO_SETTINGS_MODULE": "capsite.settings", "HUB_API_KEY": "test"}
        import django

        django.setup()
        main(int(sys.argv[1]) if sys.argv[1:] else 500)
