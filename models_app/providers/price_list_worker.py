"""Look models up in the genai-prices package. This runs as a child process, with JSON on its input and output."""

import json
import re
import sys
from datetime import date, datetime, time, timedelta
from typing import Any

from genai_prices.data import providers
from genai_prices.types import ModelInfo, ModelPrice, TieredPrices

PRICE_FIELDS = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cache_read": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
    "searches": "web_searches_kcount",
}


def find_model(urls: list[str], model_id: str) -> ModelInfo | None:
    """Return the package's entry for a model, at the provider of the first URL that it knows."""
    for url in urls:
        for provider in providers:
            if re.match(provider.api_pattern, url):
                return provider.find_model(model_id, all_providers=providers)
    return None


def price_facts(price: ModelPrice) -> dict[str, Any]:
    """Return a price as the facts `prices` and `price_tiers`."""
    rates = {kind: rate for kind, name in PRICE_FIELDS.items() if (rate := vars(price).get(name)) is not None}
    tiered = {kind: rate if isinstance(rate, TieredPrices) else TieredPrices(rate, []) for kind, rate in rates.items()}

    def prices_from(tokens: int) -> dict[str, float]:
        return {
            kind: float(next((tier.price for tier in reversed(rate.tiers) if tier.start <= tokens), rate.base))
            for kind, rate in tiered.items()
        }

    starts = sorted({tier.start for rate in tiered.values() for tier in rate.tiers})
    tiers = [{"above": start, **prices_from(start)} for start in starts]
    return {"prices": prices_from(0) or None, "price_tiers": tiers or None}


def describe(model: ModelInfo, day: date) -> dict[str, Any]:
    """Return a model's context size, and its prices by the time of day (UTC) from which they hold."""
    schedule: list[tuple[str, dict[str, Any]]] = []
    for minutes in range(0, 24 * 60, 30):
        moment = datetime.combine(day, time()) + timedelta(minutes=minutes)
        facts = price_facts(model.get_prices(moment))
        if not schedule or facts != schedule[-1][1]:
            schedule.append((f"{moment:%H:%M}", facts))
    return {"context_limit": model.context_window, "schedule": schedule}


def main() -> None:
    """Read a day and a list of (URLs, model ID), and write an entry for each, which is empty for an unknown model."""
    job = json.load(sys.stdin)
    models = [find_model(urls, model_id) for urls, model_id in job["models"]]
    json.dump([describe(model, date.fromisoformat(job["day"])) if model else {} for model in models], sys.stdout)


if __name__ == "__main__":
    main()
