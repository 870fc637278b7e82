"""Decide whether a budget allows a call to a model, and estimate what a call costs."""

from models_app.access.budgets import Budget, budget_of
from models_app.wire.errors import Code, ModelError
from models_app.wire.tokens import estimate_request
from models_app.wire.types import Facts, Request, Usage

from .available import ProviderModels, chat_models, narrow
from .targets import Target

MAX_FREE_MODELS_NAMED = 5
CHARACTERS_PER_TOKEN = 3  # This lies between English and Chinese.
USUAL_SEARCH_PRICE = 10  # OpenAI and Anthropic list this many US dollars for 1,000 of their own searches.


def has_price(facts: Facts) -> bool:
    """Return whether the model's calls can be priced. Only a chat model needs a price for its output."""
    if facts.kind == "search":
        return "searches" in (facts.prices or {})
    needed = {"input", "output"} if facts.kind in (None, "chat") else {"input"}
    return needed <= set(facts.prices or {})


def is_free(facts: Facts) -> bool:
    """Return whether the model is known to cost nothing. A model with no price is not free."""
    return has_price(facts) and not any((facts.prices or {}).values()) and not facts.price_tiers


def cost_of(facts: Facts, input_tokens: int, output_tokens: int, searches: int = 0) -> float:
    """Return what a call with these tokens and searches costs in US dollars with no cache, by the known prices."""
    prices = facts.prices_for(input_tokens) or {}
    if facts.kind == "search":
        return prices.get("searches", 0) / 1000
    fees = searches * prices.get("searches", USUAL_SEARCH_PRICE) / 1000
    return (input_tokens * prices.get("input", 0) + output_tokens * prices.get("output", 0)) / 1e6 + fees


def estimate_cost(facts: Facts, request: Request | None, usage: Usage | None, characters: int, searches: int) -> float:
    """Estimate the cost of a call that may lack its counts, so that stopping an answer does not make it free."""
    usage = usage or Usage(output=characters // CHARACTERS_PER_TOKEN)
    input_tokens = usage.input or (estimate_request(request).likely if request else 0)
    return cost_of(facts, input_tokens, usage.output, searches)


def can_afford(budget: Budget | None, facts: Facts) -> bool:
    """Return whether the budget allows a call to a model with these facts."""
    return budget is None or is_free(facts) or (has_price(facts) and not budget.is_spent)


def affordable_chat_models(user_id: int | None) -> list[ProviderModels]:
    """Return the chat models that the user may use and their budget allows, to suggest as ways out."""
    budget = budget_of(user_id)
    return narrow(chat_models(user_id), lambda available: can_afford(budget, available.facts))


def free_models(user_id: int | None) -> list[str]:
    """Return the refs of the chat models that the user may use at no cost."""
    return [model.ref for group in chat_models(user_id) for model, facts in group.models if is_free(facts)]


def budget_error(budget: Budget | None, target: Target) -> ModelError | None:
    """Return the error with which this budget refuses a call to the target, or None if it allows one."""
    if budget is None or can_afford(budget, target.facts):
        return None
    if not budget.is_spent:
        return ModelError(Code.UNAVAILABLE, reason="no-price", model=target.route.model)
    free = ", ".join(free_models(target.user_id)[:MAX_FREE_MODELS_NAMED])
    return ModelError(Code.BUDGET_SPENT, renews=budget.renews_on.isoformat(), free=free)
