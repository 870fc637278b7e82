"""Work out which models a person may use and how much they may spend, from their groups and the site's settings."""

from dataclasses import dataclass

from django.db.models import QuerySet

from models_app.core import background, patterns
from models_app.core.prepared import prepared
from models_app.models import GroupAccess, User
from models_app.site_settings import cache
from models_app.site_settings.current import read_site_settings, site_settings


@dataclass(frozen=True, slots=True)
class Policy:
    """One person's rules. The lists are those of core/patterns.py."""

    allowed_models: tuple[str, ...] = ()  # One of these lists must cover a model. With none, all models are allowed.
    hidden_models: str = ""
    monthly_budget: float | None = None  # This is in US dollars. None means no limit.

    def denial_reason(self, ref: str) -> str:
        """Return why the person may not use "provider/model", as "hidden" or "forbidden", or else ""."""
        if patterns.matches(self.hidden_models, ref):
            return "hidden"
        if self.allowed_models and not any(patterns.matches(allowed, ref) for allowed in self.allowed_models):
            return "forbidden"
        return ""

    def allows(self, ref: str) -> bool:
        """Return whether the person may use "provider/model"."""
        return not self.denial_reason(ref)


def policy_of(user_id: int | None) -> Policy:
    """Return a user's rules. Probes and commands have no user, so only hidden models are kept from them."""
    if user_id is None:
        return Policy(hidden_models=site_settings().hidden_models)
    cached = cache.values()
    if (Policy, user_id) not in cached:
        cached[Policy, user_id] = _read(user_id)
    policy: Policy = cached[Policy, user_id]
    return policy


async def load_policy(user_id: int) -> Policy:
    """Return a user's rules on the event loop, which is left only if they must be read."""
    policy: Policy | None = cache.values().get((Policy, user_id))
    return policy or await background.in_thread(lambda: policy_of(user_id), background.READS)


@prepared
def _user(user_id: int) -> QuerySet[User]:
    return User.objects.only("is_superuser", "monthly_budget").filter(pk=user_id)


@prepared
def _groups(user_id: int) -> QuerySet[GroupAccess]:
    return GroupAccess.objects.filter(group__user=user_id)


def _read(user_id: int) -> Policy:
    site = read_site_settings()
    [user] = _user(user_id) or [User()]
    groups = _groups(user_id)

    lists = [group.allowed_models for group in groups if patterns.entries(group.allowed_models)]
    if not lists and patterns.entries(site.allowed_models):
        lists = [site.allowed_models]

    budget = user.monthly_budget
    if budget is None:
        group_budgets = [group.monthly_budget for group in groups if group.monthly_budget is not None]
        budget = max(group_budgets, default=site.monthly_budget)
    return Policy(() if user.is_superuser else tuple(lists), site.hidden_models, budget)
