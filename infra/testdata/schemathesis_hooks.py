"""Excuses what Schemathesis takes for a fault and the API does on purpose."""

from typing import Any

import jsonschema_rs
import schemathesis
from schemathesis.core.failures import AcceptedNegativeData, Failure
from schemathesis.openapi.checks import IgnoredAuth, UseAfterFree


@schemathesis.hook
def filter_failure(_: schemathesis.HookContext, failure: Failure, case: schemathesis.Case, response: schemathesis.Response) -> bool:
    if isinstance(failure, IgnoredAuth):
        # A wrong key gets a 429 once its address has tried too many.
        return "got `429 " not in failure.message
    if isinstance(failure, AcceptedNegativeData):
        return not (refuses_an_item(case, response) or only_leaves_out(case))
    if isinstance(failure, UseAfterFree):
        # DELETE ends a draw, withdraws an entry and empties a cart. Each can still be read.
        return not case.path.startswith(("/v1/admin/draws/", "/v1/draws/", "/v1/carts/"))
    return True


def refuses_an_item(case: schemathesis.Case, response: schemathesis.Response) -> bool:
    """A batch is a 200 that has a status for each item."""
    return case.path.startswith("/v1/cart-requests/") and any(
        400 <= result["status_code"] < 500 for result in response.json().get("results", [])
    )


def only_leaves_out(case: schemathesis.Case) -> bool:
    """A null or an empty string counts as left out, and no body as an empty object."""
    spec = case.operation.schema.raw_schema
    media = case.operation.definition.raw.get("requestBody", {}).get("content", {}).get("application/json")
    if media is None:
        return False
    valid = jsonschema_rs.Draft4Validator({"allOf": [media["schema"]], "components": spec["components"]}).is_valid
    if not isinstance(case.body, (dict, list, str, int, float)):
        return valid({})
    return not valid(case.body) and valid(without_blanks(case.body))


def without_blanks(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: without_blanks(field) for name, field in value.items() if field not in (None, "")}
    return [without_blanks(item) for item in value] if isinstance(value, list) else value
