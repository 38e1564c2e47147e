"""The one exception tree. Every message names the cause and is fit to show to a user."""


class HmnetError(Exception):
    """Something that the user can put right."""


class InputError(HmnetError):
    """Audio, text or an option that cannot be used."""


class LimitError(InputError):
    """Input beyond a stated limit of size or duration."""


class ModelError(HmnetError):
    """A model that is damaged, of an unknown format, or not downloaded yet."""


class UnknownModelError(ModelError):
    """No model has the requested name."""


class BusyError(HmnetError):
    """The server is full; the same request may succeed later."""


def explain(error: Exception) -> str:
    """Put a pydantic validation error, or any other, on one line."""
    if not hasattr(error, "errors"):
        return str(error)
    problems = ((".".join(map(str, problem["loc"])), problem["msg"]) for problem in error.errors())
    return "; ".join(f"{place}: {message}" if place else message for place, message in problems)
